"""What a task is, the graph that holds tasks, and every kind of task."""
