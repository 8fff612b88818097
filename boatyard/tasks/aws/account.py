from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

from boatyard.clouds.aws import Aws
from boatyard.clouds.reads import shared
from boatyard.tasks.rules import KEY
from boatyard.tasks.task import Found, LookUp, Scope
from boatyard.tasks.terraform import Resource, data_source


@shared
def account_of(aws: Aws) -> str:
    return str(aws.sts.get_caller_identity()["Account"])


@dataclass(frozen=True, kw_only=True)
class Account(LookUp):
    """The account of the credentials in use. Its id is the account's number."""

    reads = "sts:GetCallerIdentity"

    name: Annotated[str, KEY] = "current"

    @classmethod
    def discover(cls, aws: Aws, scope: Scope) -> Iterator[Found[Self]]:
        for task in scope.wanted(cls):
            yield Found(task, account_of(aws))

    def terraform_data(self) -> Resource:
        return data_source("aws_caller_identity", self.name, {}, {"id": "account_id"})
