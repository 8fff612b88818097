"""The fewest round trips in which an apply could finish, from what `traced.py` noted."""

import math

import networkx as nx


def through_the_steps(calls, edges):
    """The chain of steps with the most calls. A step sends its calls one after another."""
    order = nx.DiGraph(edges)
    order.add_nodes_from(range(len(calls)))
    finish = {}
    for step in nx.topological_sort(order):
        finish[step] = calls[step] + max(map(finish.get, order.predecessors(step)), default=0)
    return max(finish.values())


def in_series(sent_at, latency):
    """The most calls of which each was sent after the answer to the one before."""
    trips, answered = 0, -math.inf
    for moment in sorted(sent_at):
        if moment >= answered:
            trips, answered = trips + 1, moment + latency
    return trips
