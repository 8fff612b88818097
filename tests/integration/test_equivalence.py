"""Terraform and `--yes` build the same thing: neither would change what the other built.

The provider's loading and waiting take most of the time, so the clusters of a test are modules of
one root. Each is built from a scenario under a name of its own.

`make equivalence` runs every AWS scenario, or those named in SCENARIOS. `make test-slow` runs one
in each direction.
"""

import os
import shutil

import pytest

from boatyard.cloudup.terraform.imports import FOR_THE_ROOT
from boatyard.spec.load import load_spec
from boatyard.spec.yaml.source import Source
from boatyard.tasks.terraform import identifier
from tests.support.proxy import proxied
from tests.support.scenarios import all_scenarios
from tests.support.terraform import Terraform, planned

SCENARIOS = {name: one for name, one in all_scenarios().items() if one.platform == "aws"}
CHOSEN = os.environ.get("SCENARIOS", "").split() or list(SCENARIOS)

one_or_all = pytest.mark.parametrize(
    "names",
    [
        pytest.param(["aws-public"], id="one", marks=pytest.mark.slow),
        pytest.param(CHOSEN, id="all", marks=pytest.mark.sweep),
    ],
)


class Cluster:
    def __init__(self, name, boatyard, aws, root):
        scenario = SCENARIOS[name]
        text = scenario.prepare(aws, scenario.text)
        old_name = load_spec([Source(name, text)]).name
        text = text.replace(old_name, f"{name}.{old_name.partition('.')[2]}")
        self._boatyard, self._path = boatyard, root / f"{name}.yaml"
        self._path.write_text(text)
        self.spec = load_spec([Source(name, text)])
        self.module = identifier(self.spec.name)
        self.out = root / self.module

    def update(self, *flags, code=0):
        return self._boatyard("update", "cluster", "-f", self._path, *flags, code=code)

    def render(self, *flags):
        self.update("--target", "terraform", "--module", "--out", self.out, *flags)

    def updated_in_place(self):
        # The provider keeps some of their arguments only in its state, where no import puts them.
        types = ["aws_autoscaling_group", "aws_s3_object"]
        if any(group.compress_user_data for group in self.spec.groups):
            # Terraform's gzip spells the same text in other bytes.
            types.append("aws_launch_template")
        return [f"module.{self.module}.{one}" for one in types]

    def close_overriding_groups(self, aws):
        """As the docs ask: Terraform cannot add a rule that a group has already."""
        everything = {"IpProtocol": "-1", "IpRanges": [{"CidrIp": "0.0.0.0/0"}]}
        for group in {one.security_group_override for one in self.spec.groups}:
            if group:
                ec2 = aws.client("ec2", self.spec.region)
                ec2.revoke_security_group_egress(GroupId=group, IpPermissions=[everything])

    def inputs(self, aws):
        """The one id that Terraform cannot look up."""
        if "var.egress_only_gateway_id" not in (self.out / "kubernetes.tf").read_text():
            return ""
        listed = aws.client("ec2", self.spec.region).describe_egress_only_internet_gateways()
        (gateway,) = (
            one["EgressOnlyInternetGatewayId"]
            for one in listed["EgressOnlyInternetGateways"]
            if one["Attachments"][0]["VpcId"] == self.spec.cluster.network_id
        )
        return f' egress_only_gateway_id = "{gateway}"\n'


def root_of(clusters, aws, root):
    regions = sorted({cluster.spec.region for cluster in clusters})
    blocks = [f'provider "aws" {{\n alias = "{one}"\n region = "{one}"\n}}' for one in regions]
    for cluster in clusters:
        has_alias = cluster.spec.cluster.target.terraform.files_provider_extra_config
        names = ["aws", "aws.files"] if has_alias else ["aws"]
        providers = ", ".join(f"{name} = aws.{cluster.spec.region}" for name in names)
        blocks.append(
            f'module "{cluster.module}" {{\n source = "./{cluster.module}"\n'
            f" providers = {{ {providers} }}\n{cluster.inputs(aws)}}}"
        )
    (root / "main.tf").write_text("\n".join(blocks))
    terraform = Terraform(aws, root)
    terraform.init()
    return terraform


@one_or_all
def test_boatyard_changes_nothing_that_terraform_built(boatyard, aws, tmp_path, names):
    clusters = [Cluster(name, boatyard, aws, tmp_path) for name in names]
    for cluster in clusters:
        cluster.render("--yes")
        cluster.close_overriding_groups(aws)
    clusters[0].update("--detailed-exitcode", code=2)

    terraform = root_of(clusters, aws, tmp_path)
    # Go's SDK can lose a reply that comes sooner than any from AWS would. It then sends the call
    # again, and a rule's second sending is refused.
    with proxied(aws, latency_seconds=0.1) as proxy:
        terraform.environment |= proxy.rewritten(aws.environment)
        terraform.apply()
    assert proxy.writes

    plans = [cluster.update("--detailed-exitcode", code=None) for cluster in clusters]
    assert not any(plan.code for plan in plans), "".join(plan.out + plan.err for plan in plans)


@one_or_all
def test_terraform_imports_all_that_boatyard_built(boatyard, aws, tmp_path, names):
    clusters = [Cluster(name, boatyard, aws, tmp_path) for name in names]
    for cluster in clusters:
        cluster.update("--yes")
        cluster.render("--import")
        shutil.copy(cluster.out / FOR_THE_ROOT, tmp_path / f"{cluster.module}.tf")

    actions = planned(root_of(clusters, aws, tmp_path))

    assert actions.pop("imported")
    updated = {".".join(one.split(".")[:3]) for one in actions.pop("updated in-place", [])}
    assert actions == {}
    assert updated <= {one for cluster in clusters for one in cluster.updated_in_place()}
