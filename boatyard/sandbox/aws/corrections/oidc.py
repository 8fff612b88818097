"""OIDC providers: audiences can be added and removed."""

from typing import Any

from moto.core.responses import EmptyResult
from moto.iam.responses import IamResponse

from boatyard.sandbox.aws.patching import instead_of


def _provider(handler: Any) -> Any:
    return handler.backend.get_open_id_connect_provider(handler.params["OpenIDConnectProviderArn"])


@instead_of(IamResponse, "add_client_id_to_open_id_connect_provider")
def _add_client(handler: Any) -> EmptyResult:
    provider, client = _provider(handler), handler.params["ClientID"]
    provider.client_id_list = list(dict.fromkeys([*provider.client_id_list, client]))
    return EmptyResult()


@instead_of(IamResponse, "remove_client_id_from_open_id_connect_provider")
def _remove_client(handler: Any) -> EmptyResult:
    provider, client = _provider(handler), handler.params["ClientID"]
    provider.client_id_list = [each for each in provider.client_id_list if each != client]
    return EmptyResult()
