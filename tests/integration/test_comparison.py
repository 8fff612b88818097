"""`diff --ignore-names`: two different clusters, compared by meaning."""

import re
from pathlib import Path

import pytest

from boatyard import BoatyardError, Cluster
from tests.support.specs import EXAMPLES, edited

SPECS = [
    *sorted(EXAMPLES.glob("*.yaml")),
    *sorted(EXAMPLES.glob("machines/*.yaml")),
    *sorted(Path(__file__).parent.glob("golden/*/cluster.yaml")),
]
NAMES = {
    "aws-public": ("dev.example.com", "predev.example.com"),
    "gce-public": ("gce-public.example.com", "a.gce-public.example.com"),
    "gke": ("orchard", "orchard-2"),
}
AFTER_CLOUD = "  cloudProvider: aws\n"


@pytest.fixture
def files(tmp_path, boatyard):
    def write(*texts):
        paths = [tmp_path / f"{number}.yaml" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "utf-8")
        return paths

    return write


@pytest.fixture
def compare(files):
    def call(*texts):
        first, second = map(Cluster.from_files, files(*texts))
        return first.compare(second)

    return call


def differences(comparison):
    return [
        *(f"-{key}" for key in comparison.only_in_first),
        *(f"+{key}" for key in comparison.only_in_second),
        *((one["path"], one["first"], one["second"]) for one in comparison.fields),
        *((one["name"], one["first"], one["second"]) for one in comparison.settings),
    ]


def other(example, *edits):
    return edited(example, *edits, NAMES[example])


def with_fields(lines):
    return edited("aws-public", (AFTER_CLOUD, AFTER_CLOUD + lines))


@pytest.mark.parametrize("path", SPECS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_cluster_under_another_name_and_bucket_is_no_different(compare, path):
    text = path.read_text("utf-8")
    name = re.search(r"^  name: (.+)", text, re.M)[1]
    new = "a-name-long-enough-to-be-shortened-and-hashed.example.com" if "." in name else "b"
    copy = text.replace(name, new).replace("://example-clusters/", "://other-bucket/folder/")
    comparison = compare(text, copy)
    assert (comparison.second["name"], differences(comparison)) == (new, [])


@pytest.mark.parametrize(
    ("example", "moves"),
    [
        ("aws-private", [("prod.", "preprod."), ("us-east-1", "eu-west-1")]),
        (
            "gce-ingress",
            [("blue", "green"), ("us-central1", "us-east4"), ("example-project", "other-1")],
        ),
        (
            "gke",
            [("orchard", "grove"), ("europe-west4", "us-east4"), ("example-project", "other-1")],
        ),
    ],
)
def test_another_region_and_project_are_no_difference(compare, example, moves):
    first, second = edited(example), edited(example, *moves)
    assert differences(compare(first, second)) == differences(compare(second, first)) == []


def test_values_that_spell_the_name_out_are_no_difference(compare):
    text = with_fields("""\
  masterPublicName: k8s.dev.example.com
  serviceAccountIssuerDiscovery:
    discoveryStore: s3://dev-example-com-oidc/dev.example.com
    enableAWSOIDCProvider: true
  cloudLabels: {cluster: dev.example.com, of/dev.example.com: "yes", peer: PEER}
  additionalPolicies:
    node: |
      [{"Effect": "Allow", "Action": "s3:GetObject",
        "Resource": ["arn:aws:s3:::logs/dev.example.com/*", "arn:aws:s3:::logs/PEER/*"]}]
""")
    copy = text.replace("dev.example", "predev.example").replace("dev-example", "predev-example")
    first, second = (one.replace("PEER", "my-dev.example.com") for one in (text, copy))
    assert differences(compare(first, second)) == differences(compare(second, first)) == []


def test_a_short_name_in_users_text_is_left_alone(compare):
    def spec(name):
        metadata = f"      team: dev\n      log: /dev/null for {name}\n"
        return edited("gke", ("      team: platform\n", metadata), ("orchard", name))

    assert differences(compare(spec("dev"), spec("prod"))) == []
    assert differences(compare(spec("prod"), spec("dev"))) == []
    changed = spec("dev").replace("team: dev", "team: ops")
    assert differences(compare(changed, spec("prod"))) == [("metadata.team", "ops", "dev")]


def test_a_machine_type_that_has_the_clusters_name_in_it_still_differs(compare):
    def spec(name):
        return re.sub(
            r"machineType: \S+", f"machineType: e2-{name}-8", edited("gke", ("orchard", name))
        )

    found = differences(compare(spec("standard"), spec("highmem")))
    assert set(found) == {("machine_type", "e2-standard-8", "e2-highmem-8")}


def test_other_spellings_are_no_difference(compare):
    edits = [
        ("prod.", "test."),
        ("[us-east-1a, us-east-1b, us-east-1c]", "[us-east-1c, us-east-1a, us-east-1b]"),
        ('[203.0.113.0/24, "2001:db8::/32"]', '["2001:db8::/32", 203.0.113.9/24]'),
        ("  maxSize: 12\n", "  maxSize: 12\n  rootVolumeSize: 128\n"),
        (AFTER_CLOUD, f"{AFTER_CLOUD}  masterPublicName: api.test.example.com\n"),
        ('["s3:GetObject"]', '"s3:GetObject"'),
    ]
    assert differences(compare(edited("aws-private"), edited("aws-private", *edits))) == []


@pytest.mark.parametrize("example", ["aws-public", "gce-public"])
@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("kubelet: {maxPods: 50}", "kubelet maxPods"),
        ("metricsServer: {enabled: true}", "chart metrics-server"),
        ("deletionProtection: true", "spec.deletionProtection"),
        ("rollingUpdate: {maxSurge: 3}", "spec.rollingUpdate.maxSurge"),
    ],
)
def test_a_setting_shows_by_its_name_and_not_as_a_hash(compare, example, lines, expected):
    second = other(example, ("  kubernetesVersion:", f"  {lines}\n  kubernetesVersion:"))
    assert [one[0] for one in differences(compare(edited(example), second))] == [expected]


@pytest.mark.parametrize(
    ("example", "edit", "expected"),
    [
        ("gke", ('"1.34"', '"1.33"'), ("master_version", "1.34", "1.33")),
        ("gke", ("    diskSizeGb: 80\n", ""), ("disk_size_gb", 80, None)),
        (
            "gce-public",
            ("e2-standard-2", "e2-standard-8"),
            ("machine_type", "e2-standard-2", "e2-standard-8"),
        ),
    ],
)
def test_a_value_shows_in_both_directions(compare, example, edit, expected):
    first, second, (path, a, b) = edited(example), other(example, edit), expected
    assert (path, a, b) in differences(compare(first, second))
    assert (path, b, a) in differences(compare(second, first))


def test_a_resource_that_one_has_is_shown_under_that_clusters_name(compare):
    first, second = edited("aws-public"), other("aws-public", ("name: nodes", "name: spot"))
    assert [one for one in differences(compare(first, second)) if "Group/" in one] == [
        "-AutoscalingGroup/nodes.dev.example.com",
        "+AutoscalingGroup/spot.predev.example.com",
    ]


@pytest.mark.parametrize("example", ["aws-public", "gce-public"])
def test_a_control_plane_with_other_group_names_shows_its_settings(compare, example):
    flag = (
        "  kubernetesVersion:",
        "  kubeAPIServer: {maxRequestsInflight: 9}\n  kubernetesVersion:",
    )
    second = other(example, flag, ("control-plane", "master"))
    expected = ("kube-apiserver --max-requests-inflight", None, "9")
    assert expected in differences(compare(edited(example), second))


def test_a_tag_of_every_resource_is_shown_once(boatyard, files):
    second = with_fields("  cloudLabels: {team: web}\n").replace(*NAMES["aws-public"])
    shown = boatyard("diff", "--ignore-names", *files(edited("aws-public"), second)).out
    assert shown.count(" tags.team: (none) -> web") == 1


def test_a_secret_that_differs_is_not_shown(compare):
    asset = "  fileAssets: [{name: a, path: /etc/a, mode: '0600', content: %s}]\n"
    second = with_fields(asset % "swordfish").replace(*NAMES["aws-public"])
    comparison = compare(with_fields(asset % "hunter2"), second)
    assert comparison.has_differences
    assert not re.search("swordfish|hunter2", str(comparison.to_json()))


def test_two_clouds_are_an_error(compare):
    with pytest.raises(BoatyardError, match="is on aws and orchard is on gke"):
        compare(edited("aws-public"), edited("gke"))


def test_the_command(boatyard, files):
    changed = other("gke", ("diskSizeGb: 80", "diskSizeGb: 90"), ("name: batch", "name: web"))
    first, second, same = files(edited("gke"), changed, other("gke"))
    assert "--ignore-names" in boatyard("diff", first, second, code=1).err
    command = ("diff", "--ignore-names", "--detailed-exitcode", first)
    assert boatyard(*command, same).out == "No differences between orchard and orchard-2.\n"
    for output in ("text", "markdown"):
        shown = boatyard(*command, second, "-o", output, code=2).out.replace("`", "")
        assert "Only in orchard-2" in shown
        assert "disk_size_gb: 80 -> 90" in shown
        assert "3 differences between orchard and orchard-2" in shown
    document = boatyard(*command, second, "-o", "json", code=2).json()
    assert (document["format"], len(document["only_in_first"])) == (1, 1)
    assert "makes no plan" in boatyard(*command, same, "--fail-on", "delete", code=1).err
