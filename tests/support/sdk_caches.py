"""Makes botocore and cryptography do their costly preparations once in a test process.

A real command prepares each service once anyway, but a test process runs thousands of commands.
Commands that have the same credentials, region and environment also share their AWS clients.
RSA keys come from a small pool, so two tests can meet the same key.
"""

import functools
import itertools
import os
import re

from botocore.client import ClientCreator
from botocore.hooks import EventAliaser
from botocore.session import Session
from cryptography.hazmat.primitives.asymmetric import rsa

# RSA keys are handed out in turn. This many is enough for several clusters to have their own.
KEYS = 48


def _once_for_each(method, key):
    results = {}

    @functools.wraps(method)
    def remembered(self, *arguments):
        name = key(*arguments)
        if name not in results:
            results[name] = method(self, *arguments)
        return results[name]

    return remembered


def _reuse_rsa_keys():
    generate, turns = rsa.generate_private_key, itertools.cycle(range(KEYS))
    key_for = functools.cache(lambda _turn, *arguments, **named: generate(*arguments, **named))
    rsa.generate_private_key = lambda *arguments, **named: key_for(next(turns), *arguments, **named)


def _reuse_aws_clients():
    create, clients = Session.create_client, {}

    def create_client(session, service, **options):
        credentials = session.get_credentials()
        key = (
            service,
            credentials and credentials.get_frozen_credentials(),
            repr({**options, "config": vars(options["config"]) if options.get("config") else None}),
            repr([one for one in os.environ.items() if re.match(r"(?i)AWS_|.*_PROXY$", one[0])]),
        )
        if key not in clients:
            clients[key] = create(session, service, **options)
        return clients[key]

    Session.create_client = create_client


def install():
    _reuse_rsa_keys()
    _reuse_aws_clients()
    EventAliaser._alias_event_name = _once_for_each(
        EventAliaser._alias_event_name, lambda name: name
    )
    ClientCreator._load_service_model = _once_for_each(
        ClientCreator._load_service_model, lambda *name_and_version: name_and_version
    )
    ClientCreator._create_client_class = _once_for_each(
        ClientCreator._create_client_class, lambda name, _model: name
    )
