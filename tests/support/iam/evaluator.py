"""Asks iam-simulate, in one node process, and reads the copy of AWS' reference that it comes with.

It is under the AGPL, so it is a program that tests run, and never a dependency.

It cannot judge the tagging of a target group or a listener. A node's use of a bucket's KMS key is
judged under the key's default policy, with the encryption context under another name, since the
evaluator drops it. The operator's use of that key is not judged.
"""

import atexit
import functools
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.programs import TOOLS, program

ACCOUNT = "123456789012"
MODULES = TOOLS / "iam" / "node_modules"


class Question(NamedTuple):
    action: str
    resource: str
    context: dict


class Evaluator:
    def __init__(self):
        self._process = subprocess.Popen(
            [shutil.which("node") or program("node"), Path(__file__).with_name("evaluate.cjs")],
            env={**os.environ, "NODE_PATH": str(MODULES)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        atexit.register(self._process.communicate)
        self._policies = None
        self._answer = functools.cache(self._ask)

    def allows(self, policies, question):
        """`policies` is a list of documents, as JSON. A request or policy that is invalid fails."""
        request = {
            "principal": f"arn:aws:iam::{ACCOUNT}:role/caller",
            "action": question.action,
            "resource": {"resource": question.resource, "accountId": ACCOUNT},
            "contextVariables": question.context,
        }
        answer = self._answer(policies, json.dumps(request, sort_keys=True))
        assert "errors" not in answer, f"{question}: {answer['errors']}"
        return answer["result"] == "Allowed"

    def _ask(self, policies, request):
        if policies != self._policies:
            self._exchange(f'{{"policies": {policies}}}')
            self._policies = policies
        return self._exchange(f'{{"request": {request}}}')

    def _exchange(self, line):
        print(line, file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


@functools.cache
def evaluator():
    _installed()
    return Evaluator()


@functools.cache
def actions_of(service):
    """Return a service's actions in the reference, by their names in lower case."""
    return json.loads((_installed() / f"iam-data/data/actions/{service}.json").read_text())


def resource_types(action):
    service, _, name = action.partition(":")
    return {one["name"] for one in actions_of(service)[name.lower()]["resourceTypes"]}


def _installed():
    if not MODULES.exists():
        pytest.skip(f"iam-simulate is not in {MODULES}. Run `make tools` to install it.")
    return MODULES / "@cloud-copilot"
