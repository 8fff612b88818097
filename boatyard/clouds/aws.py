"""boto3 clients that page, retry, and raise the errors of `clouds.errors`."""

import functools
import re
import threading
import uuid
from collections.abc import Callable, Iterator
from typing import Any

from boatyard.clouds import calls, errors
from boatyard.clouds.aws_sdk import CREDENTIALS_FIX, Sdk, model_loader
from boatyard.clouds.connections import close_later, shared_client
from boatyard.clouds.permissions import check_declared
from boatyard.clouds.reads import FLEET_READS
from boatyard.clouds.retry import ALWAYS, CallLimiter, Patience
from boatyard.errors import BoatyardError

Json = dict[str, Any]

# By code and not by status, since Route 53 and others throttle with HTTP 400. First match wins.
CLASSES: list[tuple[str, type[errors.CloudError]]] = [
    (
        r".*Throttl.*|RequestLimitExceeded|TooManyRequests.*|SlowDown|PriorRequestNotComplete",
        errors.Throttled,
    ),
    (
        r"AccessDenied.*|UnauthorizedOperation|AuthorizationError|Forbidden|403",
        errors.AccessDenied,
    ),
    (r".*NotFound.*|NoSuch.*|.*NonExistentQueue|QueueDoesNotExist|404", errors.NotFound),
    (r"Gateway\.NotAttached|InvalidSecurityGroup", errors.NotFound),
    (r".*Duplicate.*|.*AlreadyExists.*|Resource\.AlreadyAssociated", errors.AlreadyExists),
    (r"DependencyViolation|DeleteConflict|.*InUse.*", errors.InUse),
    (
        r"IncorrectState|ConcurrentModification.*|ResourceContention|ScalingActivityInProgress"
        r"|OperationAborted|.*QueueDeletedRecently|ServiceLinkedRoleFailure",
        errors.NotReady,
    ),
    (r"Internal(Error|Failure).*|(Service)?Unavailable.*|RequestTimeout.*", errors.Unavailable),
]
# These say "invalid" about something that is only too new, so the message has to decide.
TOO_NEW = re.compile(
    r"(?i)invalid iam instance ?profile|target groups? may not be valid"
    r"|security groups are invalid|subnet ID '.*' is not valid"
)
# Codes that have several meanings, each with the message that tells one. First match wins.
BY_MESSAGE: list[tuple[str, str, type[errors.CloudError]]] = [
    ("AuthFailure", r"permission to access the specified resource", errors.AccessDenied),
    ("InvalidChangeBatch", r"already exists", errors.AlreadyExists),
    ("InvalidParameterValue", r"network interface .* is currently in use", errors.InUse),
    ("ValidationError", r"not found|no \w+ ?\w* found|does not exist", errors.NotFound),
    # ELB is still taking away the zone's last subnet.
    (".*", r"availability zone .*is already associated with the load balancer", errors.NotReady),
]
BAD_CREDENTIALS = re.compile(
    r"AuthFailure|ExpiredToken.*|InvalidAccessKeyId|InvalidClientTokenId|RequestExpired"
    r"|SignatureDoesNotMatch|UnrecognizedClient.*|InvalidToken"
)

READS = ("describe_", "get_", "head_", "list_")
REMOVALS = ("delete_", "detach_", "disassociate_", "release_", "remove_", "revoke_", "untag_")
# Sent twice, these make two, unless they take a token or are listed below.
CREATIONS = ("allocate_", "associate_", "create_", "import_", "replace_route_table_association")
# The name or the place is unique, so a second sending is refused or changes nothing.
ONLY_ONE = {
    "associate_dhcp_options",
    "create_auto_scaling_group",
    "create_bucket",
    "create_instance_profile",
    "create_listener",
    "create_load_balancer",
    "create_or_update_tags",
    "create_queue",
    "create_role",
    "create_route",
    "create_security_group",
    "create_tags",
    "create_target_group",
    "import_key_pair",
}

# AWS throttles by token buckets. This many calls at once fit the documented ones for reads: 100 for
# each EC2 action, and 40 in ELB. Auto Scaling publishes no figure, and gets the same. A run that
# empties a bucket is throttled, and `CallLimiter` then slows all its calls to that service.
MOST_AT_ONCE = 32
# Route 53 allows an account five requests a second. IAM publishes no figure, and throttles early.
NARROW = {"route53": 2, "iam": 8}
PER_SECOND = {"route53": 5}

# How a listing is paged if botocore has no paginator for it.
BY_NEXT_TOKEN = {"input_token": "NextToken", "output_token": "NextToken", "result_key": "Items"}
BY_MARKER = {
    "input_token": "Marker",
    "output_token": "NextMarker || Marker",
    "more_results": "IsTruncated",
    "result_key": "Items",
}


class Aws:
    """The clients for one region of one AWS account. It is safe to share between threads."""

    def __init__(self, region: str | None, stop: threading.Event | None = None) -> None:
        self.stop = stop or threading.Event()
        self.given_region = region
        self._sdk = shared_client(("aws", region), lambda: Sdk(region, MOST_AT_ONCE))
        close_later(self.close)
        self.autoscaling = Service(self, "autoscaling")
        self.ec2 = Service(self, "ec2")
        self.elb = Service(self, "elb")
        self.elbv2 = Service(self, "elbv2")
        self.events = Service(self, "events")
        self.iam = Service(self, "iam")
        self.route53 = Service(self, "route53")
        self.s3 = Service(self, "s3")
        self.service_quotas = Service(self, "service-quotas")
        self.sqs = Service(self, "sqs")
        self.ssm = Service(self, "ssm")
        self.sts = Service(self, "sts")

    @property
    def region(self) -> str:
        return self._sdk.region

    def make_client(self, service: str) -> Any:
        return self._sdk.client(service)

    def close(self) -> None:
        self._sdk.close()


class Service:
    """One AWS service, with the methods of its boto3 client. Removing what is gone succeeds."""

    def __init__(self, aws: Aws, name: str) -> None:
        self._aws = aws
        self._name = name
        limits = NARROW.get(name, MOST_AT_ONCE), aws.stop, PER_SECOND.get(name)
        # The limits are the account's, so the clusters of a fleet share them. NARROW's are global.
        scope = name, aws.stop, None if name in NARROW else aws.given_region
        self._limiter = shared_client(scope, lambda: CallLimiter(*limits))
        # S3's replies hold streams, and each cluster reads its own objects.
        self._fleet_reads = None if name == "s3" else FLEET_READS.get()

    def __getattr__(self, method: str) -> Callable[..., Json]:
        if method.startswith("_"):
            raise AttributeError(method)
        return functools.partial(self._call, method)

    def all(self, method: str, items: str, /, **arguments: Any) -> Iterator[Any]:
        """Yield the items that each page of a listing has under the name `items`."""
        for page in self.pages(method, **arguments):
            yield from page.get(items, ())

    def pages(self, method: str, /, **arguments: Any) -> Iterator[Json]:
        """Yield each page of a listing. Each is retried and rate-limited like any other call."""
        from botocore.exceptions import PaginationError
        from botocore.paginate import Paginator

        operation = self._operation(method)
        paginators = model_loader().load_service_model(self._name, "paginators-1")["pagination"]
        takes_marker = operation.input_shape and "Marker" in operation.input_shape.members
        tokens = paginators.get(operation.name, BY_MARKER if takes_marker else BY_NEXT_TOKEN)
        # The client's own paginator would call the client directly.
        paginator = Paginator(functools.partial(self._call, method), tokens, operation)
        try:
            yield from paginator.paginate(**arguments)
        except PaginationError as error:
            raise self._transport_error(f"{self._name}:{operation.name}", error) from error

    @property
    def _client(self) -> Any:
        return self._aws.make_client(self._name)

    def _operation(self, method: str) -> Any:
        meta = self._client.meta
        return meta.service_model.operation_model(meta.method_to_api_mapping[method])

    def _call(self, method: str, **arguments: Any) -> Json:
        operation = self._operation(method)
        arguments = {name: value for name, value in arguments.items() if value is not None}
        # One token for all attempts, so that a lost reply cannot make a second resource.
        has_token = operation.input_shape and "ClientToken" in operation.input_shape.members
        if has_token:
            arguments.setdefault("ClientToken", str(uuid.uuid4()))
        call = f"{self._name}:{operation.name}"
        check_declared(call)

        def send() -> Json:
            patience = self._patience(method, has_token)
            return self._limiter.call(lambda: self._send(call, method, arguments), patience)

        try:
            if self._fleet_reads and method.startswith(READS):
                return self._fleet_reads.once((self._aws.given_region, call, repr(arguments)), send)
            return send()
        except errors.NotFound:
            if method.startswith(REMOVALS):
                return {}
            raise

    def _patience(self, method: str, has_token: bool) -> Patience:
        patience = {**ALWAYS, errors.NotReady: 90.0}
        if has_token or method in ONLY_ONE or not method.startswith(CREATIONS):
            patience[errors.Unavailable] = 60
        if method.startswith(REMOVALS):
            # An address is still held for a while after its NAT gateway is listed as deleted.
            patience[errors.InUse] = 180 if method == "release_address" else 30
        elif not method.startswith(READS) and self._name != "s3":
            patience[errors.NotFound] = 30
        return patience

    def _send(self, call: str, method: str, arguments: Json) -> Json:
        from botocore.exceptions import BotoCoreError, ClientError
        from botocore.parsers import ResponseParserError

        calls.count("aws", self._name, call.partition(":")[2])
        try:
            reply: Json = getattr(self._client, method)(**arguments)
        except ClientError as error:
            raise classify(call, error.response) from error
        except ResponseParserError as error:
            raise errors.Unavailable(call, "BadReply", "the reply is not from AWS' API") from error
        except BotoCoreError as error:
            raise self._transport_error(call, error) from error
        return reply

    def _transport_error(self, call: str, error: Exception) -> BoatyardError:
        from botocore import exceptions

        if isinstance(error, exceptions.ConnectionError):
            return errors.Unreachable(
                f"cannot reach AWS at {self._client.meta.endpoint_url}. "
                "Check the network, the region, and AWS_ENDPOINT_URL if it is set."
            )
        if isinstance(error, exceptions.HTTPClientError):
            return errors.Unavailable(call, "NoReply", str(error))
        return errors.CloudError(call, type(error).__name__, str(error))


def classify(call: str, response: Json) -> BoatyardError:
    code = str(response.get("Error", {}).get("Code", ""))
    detail = str(response.get("Error", {}).get("Message", ""))
    for pattern, message, error_class in BY_MESSAGE:
        if re.fullmatch(pattern, code) and re.search(message, detail, re.IGNORECASE):
            if (call, code) == ("ec2:ReleaseAddress", "AuthFailure"):
                meaning = "EC2 says this while a NAT gateway or a load balancer holds the address."
                return errors.InUse(call, code, f"{detail} {meaning}")
            return error_class(call, code, detail)
    if BAD_CREDENTIALS.fullmatch(code):
        return errors.SetupError(f"AWS refused the credentials ({code}). {CREDENTIALS_FIX}")
    if TOO_NEW.search(detail):
        return errors.NotReady(call, code, detail)
    for pattern, error_class in CLASSES:
        if re.fullmatch(pattern, code):
            return error_class(call, code, detail)
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400)
    if status == 429:
        return errors.Throttled(call, code, detail)
    return (errors.Unavailable if status >= 500 else errors.CloudError)(call, code, detail)
