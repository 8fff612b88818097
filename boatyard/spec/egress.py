"""The fields of a subnet that say how its traffic leaves."""

from ipaddress import IPv4Address
from typing import Annotated

from pydantic import AfterValidator, Field

from boatyard.spec import gce_values as g
from boatyard.spec import values as v
from boatyard.spec.base import Model
from boatyard.spec.clouds import AWS, ByCloud

EXTERNAL = "External"


def _address(text: str) -> str:
    try:
        return str(IPv4Address(text))
    except ValueError:
        raise ValueError("expected an IPv4 address such as 203.0.113.7") from None


_AwsEgress = Annotated[
    str,
    v.matching(
        rf"{EXTERNAL}|(nat|eipalloc|tgw|i)-[-\w]+",
        f"{EXTERNAL}, or an id that starts with nat-, eipalloc-, tgw- or i-",
    ),
]
_Egress = Annotated[str, ByCloud(_AwsEgress, g.Egress)]
_Address = Annotated[str, AfterValidator(_address)]
_Target = Annotated[
    str,
    v.matching(
        r"(pcx|tgw|nat|igw|eigw|i)-[-\w]+",
        "an id that starts with pcx-, tgw-, nat-, igw-, eigw- or i-",
    ),
]


class AdditionalRoute(Model):
    cidr: v.CidrOrPrefixList
    target: _Target


class SubnetEgress(Model):
    egress: _Egress | None = None
    public_ip: Annotated[_Address | None, AWS] = Field(default=None, alias="publicIP")
    additional_routes: Annotated[list[AdditionalRoute], AWS] = Field(default_factory=list)

    @property
    def needs_nat_gateway(self) -> bool:
        """Whether its way out is a gateway of the cluster's own."""
        return not self.egress or self.egress.startswith("eipalloc-")
