"""`--module`, `--import` and `target.terraform`, as far as they show without Terraform."""

import re

import pytest

from tests.support.scenarios import EXAMPLES

TARGET = """
  target:
    terraform:
      providerExtraConfig: {max_retries: "10", profile: '${var.x}'}
      filesProviderExtraConfig: {region: eu-west-1}
  subnets:
"""
PLAIN = (EXAMPLES / "aws-public.yaml").read_text()
CONFIGURED = PLAIN.replace("\n  subnets:\n", TARGET, 1)


@pytest.fixture
def render(boatyard, tmp_path):
    def run(spec, *flags, code=0):
        (tmp_path / "cluster.yaml").write_text(spec)
        target = ["--target", "terraform", "--out", tmp_path / "out", *flags]
        result = boatyard("update", "cluster", "-f", tmp_path / "cluster.yaml", *target, code=code)
        return ("" if code else (tmp_path / "out/kubernetes.tf").read_text()), result.err

    return run


def test_extra_settings_stay_text_and_only_objects_use_the_files_provider(render):
    text, _ = render(CONFIGURED)
    assert re.findall(r'^provider "aws" {\n(.*?)^}', re.sub(" +", " ", text), re.M | re.S) == [
        ' region = "us-east-1"\n max_retries = "10"\n profile = "$${var.x}"\n',
        ' alias = "files"\n region = "eu-west-1"\n',
    ]
    users = re.findall(r'^resource "(\w+)" .*\n  provider += aws.files$', text, re.M)
    assert users == ["aws_s3_object"] * text.count('resource "aws_s3_object"') != []


def test_there_is_no_files_provider_unless_it_is_asked_for(render):
    text, _ = render(PLAIN)
    assert text.count('provider "aws"') == 1
    assert "aws.files" not in text


def test_a_module_takes_its_providers_from_the_caller(render):
    text, notes = render(CONFIGURED, "--module")
    assert 'provider "aws"' not in text
    assert "configuration_aliases = [aws.files]" in text
    assert "Set target.terraform's values in your own" in notes


@pytest.mark.parametrize("name", ["alias", "'a = 1 }'"])
def test_a_setting_must_be_an_arguments_name(render, name):
    _, error = render(CONFIGURED.replace("max_retries", name), code=1)
    assert "the name of a provider's argument" in error


def test_a_cluster_with_pending_changes_is_not_imported(render, aws, tmp_path):
    _, error = render(PLAIN, "--import", code=1)
    assert "the cloud differs from the spec" in error
    assert not (tmp_path / "out").exists()
    assert aws.writes() == []
