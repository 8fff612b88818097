"""Free text in any field of a spec reaches Terraform as text, never as an expression."""

import json
import re

import pytest

from tests.support.specs import edited

TEXT = "${one} %{two} $(three) `four` \"five\" 'six' %n \\"
QUOTED = json.dumps(TEXT)
ON_HOST = f"""
  additionalUserData: [{{name: a.sh, type: text/x-shellscript, content: {QUOTED}}}]
  fileAssets: [{{name: a, content: {QUOTED}}}]
  sysctlParameters: [{json.dumps(f"kernel.core_pattern={TEXT}")}]
  hooks: [{{name: a, manifest: {QUOTED}}}]
"""
POLICY = json.dumps(json.dumps([{"Effect": "Allow", "Action": "s3:GetObject", "Resource": TEXT}]))
SPECS = {
    "aws": edited(
        "aws-public",
        ("  role: Node\n", f"  role: Node{ON_HOST}  cloudLabels: {{{QUOTED}: {QUOTED}}}\n"),
        ("  networking:\n", f"  additionalPolicies: {{node: {POLICY}}}\n  networking:\n"),
    ),
    "gce": edited(
        "gce-ingress", ("  role: Node\n", f"  role: Node{ON_HOST}"), ("/pay", "'/${one}'")
    ),
    "gke": edited("gke", ("team: platform", f"team: {QUOTED}"), ("Name: vpn", f"Name: {QUOTED}")),
}


@pytest.mark.parametrize("cloud", SPECS)
def test_no_field_becomes_a_terraform_expression(boatyard, tmp_path, cloud):
    target = ("--target", "terraform", "--out", tmp_path)
    boatyard("update", "cluster", "-f", "-", *target, input=SPECS[cloud])
    configuration = (tmp_path / "kubernetes.tf").read_text()
    templates = re.findall(r'templatefile\(\s*"\$\{path.module}/([^"]+)"', configuration)
    evaluated = configuration + "".join((tmp_path / path).read_text() for path in templates)
    assert "$${one}" in evaluated
    assert not re.search(r"(?<!\$)\$\{one|(?<!%)%\{two", evaluated)
