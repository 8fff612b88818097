"""After `kill -9` at any write, the next run ends in exactly the resources of a clean run."""

import functools
import itertools
import random
from collections import Counter

import pytest

from boatyard.clouds.aws import Aws
from boatyard.clouds.storage.s3 import S3Storage
from boatyard.node import layout
from tests.support.crash import Cluster, Point, launcher
from tests.support.specs import edited

KEY = """---
apiVersion: kops.k8s.io/v1alpha2
kind: SSHCredential
metadata: {name: admin, labels: {kops.k8s.io/cluster: dev.example.com}}
spec:
  publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINA0RCHf5AHXPoOZDm14QUDcTFDVz46Ob5h/k3NN3uJN
"""
BEHIND_NAT = (
    "type: Public, cidr: 10.10.0.0/20}",
    "type: Private, cidr: 10.10.0.0/20}\n"
    "    - {name: utility, zone: us-east-1a, type: Utility, cidr: 10.10.16.0/22}",
)
SPECS = {
    "aws": edited("aws-public", BEHIND_NAT) + KEY,
    "gce": edited("gce-ingress"),
    "gce-private": edited("gce-private"),
    "gke": edited("gke"),
}
OBJECT_WRITES = {"aws": "s3:PutObject", "gce": "storage:objects.insert"}


def each(*names):
    """A spec's cases share a process, so that its clean runs happen once."""
    cases = [pytest.param(name, marks=pytest.mark.xdist_group(f"crash-{name}")) for name in names]
    return pytest.mark.parametrize("name", cases)


@pytest.fixture(scope="module")
def clusters(request, tmp_path_factory):
    """By a spec's name, its `Cluster` and its cloud."""
    with launcher() as process:

        @functools.cache
        def cluster(name):
            server = request.getfixturevalue("aws_server" if name == "aws" else "google_server")
            return Cluster(process, server, SPECS[name], tmp_path_factory.mktemp(name)), server

        yield cluster


def sweep(name, cluster, server, applies, deletes):
    """Each cluster that a killed apply leads to is then the one of a killed delete."""
    failures, kills = [], Counter()
    for pair in itertools.zip_longest(applies, deletes):
        server.reset()
        for verb, point in zip(("update", "delete"), pair, strict=True):
            if verb == "delete" and not point:
                continue
            try:
                was_killed = cluster.crash_and_finish(verb, point)
            except AssertionError as error:
                failures.append(f"{verb} killed after {point}: {error}")
                print(f"FAILED {name} {failures[-1]}", flush=True)
                server.reset()
                cluster.crash_and_finish("update", None)
            else:
                kills[verb] += was_killed
                print(f"ok {name} {verb} {point if was_killed else 'not killed'}", flush=True)
    print(f"{name}: {kills['update']} + {kills['delete']} kills, {len(failures)} failed")
    assert not failures, "\n\n".join(failures)


@pytest.mark.slow
@each("aws", "gce", "gke")
def test_a_kill_after_some_writes_is_mended(clusters, name):
    cluster, server = clusters(name)
    applies, deletes = (
        random.Random(4).sample(sorted(one), min(2, len(one))) for one in cluster.points.values()
    )
    if name in OBJECT_WRITES:
        applies[0] = Point(OBJECT_WRITES[name], 1, layout.key_path("ca"))
    sweep(name, cluster, server, applies, deletes)


@pytest.mark.slow
@each("aws")
def test_a_bucket_that_was_only_begun_is_finished(clusters, name):
    cluster, server = clusters(name)
    server.reset()
    cluster.crash_and_finish("update", Point("s3:CreateBucket", 1))


@pytest.mark.slow
@each("aws", "gce")
def test_what_a_killed_run_made_is_not_made_again_while_it_is_invisible(clusters, name):
    cluster, server = clusters(name)
    server.reset()
    point = Point("ec2:CreateVpc" if name == "aws" else "compute:networks.insert", 1)
    cluster.crash_and_finish("update", point, invisible_seconds=2)


@pytest.mark.sweep
@each(*SPECS)
def test_a_kill_after_every_write_is_mended(clusters, name):
    cluster, server = clusters(name)
    sweep(name, cluster, server, *cluster.points.values())


def test_an_unversioned_bucket_of_someone_else_is_left_as_it_is(aws):
    aws.client("s3").create_bucket(Bucket="theirs")
    aws.forget_calls()
    S3Storage("theirs", "cluster", Aws("us-east-1")).create()
    assert aws.writes() == []
