from tests.support.specs import edited


def test_a_name_label_does_not_change_which_resource_terraform_finds(boatyard, tmp_path):
    spec = edited("aws-public", ("  subnets:\n", "  cloudLabels: {Name: mine}\n  subnets:\n"))
    flags = ("--phase", "cluster", "--target", "terraform", "--out", tmp_path)
    boatyard("update", "cluster", "-f", "-", *flags, input=spec)
    subnet = (tmp_path / "kubernetes.tf").read_text().split('data "aws_subnet"')[1].split("\n}")[0]
    assert '"tag:boatyard.io/cluster/dev.example.com"' in subnet
    assert '["us-east-1a.dev.example.com"]' in subnet
