"""The flags of `create cluster` that shape the spec. Each is a field of `ClusterFlags`."""

import csv
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import click

from boatyard.cli.options import Command
from boatyard.cli.spec_options import list_option, split_commas
from boatyard.operate.starter.choices import CHOICES, KUBERNETES_VERSION

Option = Callable[[Command], Command]

MACHINE_TYPES = "Default: t3.medium, or e2-medium on Google Cloud."


def _zones(context: click.Context, option: click.Parameter, values: Sequence[str]) -> list[str]:
    if zones := split_commas(context, option, values):
        return zones
    raise click.BadParameter("name at least one zone, such as eu-west-1a or us-central1-a.")


def _joined(context: click.Context, option: click.Parameter, values: Sequence[str]) -> str | None:
    return ",".join(split_commas(context, option, values)) or None


def _labels(_: click.Context, __: click.Parameter, text: str) -> dict[str, str]:
    labels = {}
    for row in csv.reader(text.splitlines(), skipinitialspace=True):
        for pair in row:
            key, equals, value = pair.partition("=")
            if not (key and equals):
                raise click.BadParameter(f"{pair!r} is not KEY=VALUE.")
            labels[key] = value
    return labels


def _public_key(context: click.Context, _: click.Parameter, path: str | None) -> str | None:
    if path is None or context.resilient_parsing:
        return None
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key

    try:
        key = Path(path).expanduser().read_bytes().strip()
        load_ssh_public_key(key)
        return key.decode().splitlines()[0]
    except OSError as error:
        raise click.BadParameter(f"cannot read {path}: {error.strerror}.") from error
    except (ValueError, UnsupportedAlgorithm) as error:
        raise click.BadParameter(f"{path} is not an SSH public key. Give the .pub file.") from error


def _choice(*names: str, help: str = "") -> Option:
    """Any word passes here, so that the API can say what to give in place of one of kops'."""
    values = CHOICES[names[-1].removeprefix("--").replace("-", "_")]
    return click.option(
        *names,
        metavar=f"[{'|'.join(values)}]" if len(values) < 4 else "NAME",
        shell_complete=lambda _, __, start: [each for each in values if each.startswith(start)],
        help=help if len(values) < 4 else f"{help} One of {', '.join(values)}.",
        hidden=not help,
    )


def _of_both_roles(flag: str) -> Iterator[tuple[str, ...]]:
    yield (f"--node-{flag}",)
    yield f"--control-plane-{flag}", f"--master-{flag}"


OPTIONS: list[Option] = [
    _choice("--cloud", help="Default: aws or gce, whichever the zones are of."),
    click.option("--project", help="The Google Cloud project's id. Required on gce and gke."),
    click.option(
        "--zones",
        multiple=True,
        required=True,
        callback=_zones,
        metavar="ZONE,...",
        help="Each gets a group of nodes, and on aws a subnet. On gke, two or more are regional.",
    ),
    click.option(
        "--kubernetes-version",
        help=f"The version to run. Default: {KUBERNETES_VERSION}. "
        "On gke a floor, and GKE's choice.",
    ),
    list_option(
        "--kubernetes-feature-gates", metavar="GATE", help="For each component. -GATE is off."
    ),
    click.option(
        "--node-count", type=click.IntRange(0), help="In all. Default: one for each zone."
    ),
    click.option(
        "--control-plane-count",
        "--master-count",
        type=click.IntRange(1),
        help="An odd number. Default: one for each of --control-plane-zones, or 1.",
    ),
    list_option(
        "--control-plane-zones", "--master-zones", metavar="ZONE", help="Default: --zones."
    ),
    *(
        click.option(*names, metavar="TYPE,...", help=f"On aws, several are mixed. {MACHINE_TYPES}")
        for names in _of_both_roles("size")
    ),
    click.option("--image", help="For all instances. Default: Ubuntu 24.04."),
    *(click.option(*names, help="Default: --image.") for names in _of_both_roles("image")),
    *(
        click.option(*names, type=click.IntRange(1), metavar="GIB", help="The root volume's size.")
        for names in _of_both_roles("volume-size")
    ),
    *(
        list_option(*names, metavar="ID", help="On aws, further groups that exist.")
        for names in _of_both_roles("security-groups")
    ),
    *(
        click.option(*names, help="On aws: default or dedicated.")
        for names in _of_both_roles("tenancy")
    ),
    click.option("--api-server-count", type=click.IntRange(0), help="Machines for the API alone."),
    click.option("--api-server-size", metavar="TYPE,...", help="Default: --control-plane-size."),
    _choice(
        "--instance-manager",
        help="What starts the nodes. karpenter gets one group, nodes. Default: cloudgroups.",
    ),
    click.option(
        "--associate-public-ip/--no-associate-public-ip",
        default=None,
        help="Whether instances in public subnets get public addresses. Default: they do.",
    ),
    click.option(
        "--bastion", is_flag=True, help="On aws, add an SSH bastion to a private cluster."
    ),
    click.option("--bastion-image", help="Default: --image."),
    list_option("--etcd-clusters", metavar="NAME", help="Default: main,events."),
    click.option("--etcd-storage-type", help="The type of etcd's volumes. Default: gp3 or pd-ssd."),
    click.option(
        "--encrypt-etcd-storage/--no-encrypt-etcd-storage",
        default=None,
        help="Whether etcd's volumes are encrypted. Default: they are.",
    ),
    _choice("--networking", help="The network plugin. Default: cilium."),
    _choice(
        "-t",
        "--topology",
        help="private puts instances behind NAT gateways. Default: public, or private with --ipv6.",
    ),
    click.option(
        "--ipv6",
        is_flag=True,
        help="On aws, give pods and services IPv6 addresses, and nodes no IPv4 address.",
    ),
    click.option(
        "--network-cidr",
        multiple=True,
        callback=_joined,
        metavar="CIDR,...",
        help="Default: 172.20.0.0/16, or --network-id's. Each further one is a subnet for nodes. "
        "On gce the subnet's: 10.0.16.0/20. On gke, a new subnet's.",
    ),
    click.option(
        "--network-id",
        "--vpc",
        help="A VPC network that exists. On gke it needs automatic subnetworks, or --network-cidr.",
    ),
    list_option(
        "--subnets", metavar="ID", help="Subnets that exist: one in each zone, or on gce one."
    ),
    list_option("--utility-subnets", metavar="ID", help="Likewise, for the load balancers."),
    click.option("--disable-subnet-tags", is_flag=True, help="On aws, tag no subnet for Services."),
    _choice("--dns", help="The API's DNS record. Default: none, or public with --dns-zone."),
    click.option("--dns-zone", help="The hosted zone's name or id."),
    _choice(
        "--api-loadbalancer-type", help="Whether the API has a public address. Default: public."
    ),
    click.option("--api-public-name", "--master-public-name", help="Default: api.NAME."),
    click.option("--api-ssl-certificate", metavar="ARN", help="For the API's load balancer."),
    list_option(
        "--admin-access", metavar="CIDR", help="Who may reach the API. Default: everybody."
    ),
    list_option(
        "--ssh-access",
        metavar="CIDR",
        help="Who may reach SSH. Default: nobody, or --admin-access with --bastion.",
    ),
    click.option("--ssh-public-key", metavar="FILE", callback=_public_key, help="Default: no key."),
    click.option(
        "--cloud-labels",
        default="",
        callback=_labels,
        metavar="KEY=VALUE,...",
        help="Tags or labels.",
    ),
    click.option(
        "--config-base",
        metavar="URL",
        help="Where instances read at boot. Default: STORE/NAME in a bucket, else a new bucket.",
    ),
    click.option(
        "--discovery-store",
        metavar="URL",
        help="On aws, a public place in S3 for the keys that let service accounts have IAM roles. "
        "The keys go to URL/NAME, and add-ons get roles of their own.",
    ),
    click.option(
        "--gce-service-account", metavar="EMAIL", help="Default: a new one for each role."
    ),
    # Each of these has one value, which is its default.
    *map(
        _choice, ("--api-loadbalancer-class", "--authorization", "--channel", "--container-runtime")
    ),
]


def cluster_flags(command: Command) -> Command:
    for option in reversed(OPTIONS):
        command = option(command)
    return command
