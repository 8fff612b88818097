"""A process with boatyard and the SDKs loaded, which forks a real boatyard for each line it reads.

It answers with the child's pid, and then with its exit code.
"""

import gc
import importlib
import json
import os
import pkgutil
import sys
import traceback
from pathlib import Path

import boatyard
from boatyard.cli.main import run
from boatyard.clouds import aws, google

SERVICES = ("autoscaling", "ec2", "elbv2", "events", "iam", "route53", "s3", "sqs", "ssm", "sts")
APIS = ("cloudresourcemanager", "compute", "container", "dns", "iam", "storage")


def warm_up():
    for module in pkgutil.walk_packages(boatyard.__path__, "boatyard."):
        if not module.name.startswith(("boatyard.sandbox", "boatyard.__main__")):
            importlib.import_module(module.name)
    importlib.import_module("googleapiclient.discovery")
    os.environ.update(AWS_ACCESS_KEY_ID="unused", AWS_SECRET_ACCESS_KEY="unused")
    account = aws.Aws("us-east-1")
    for service in SERVICES:
        account.make_client(service)
    for api in APIS:
        google._document(api)
    gc.freeze()


def be_boatyard(arguments, environment, folder):
    code = 70
    try:
        os.environ.clear()
        os.environ.update(environment)
        for stream, name in ((sys.stdout, "out"), (sys.stderr, "err")):
            with Path(folder, name).open("w") as file:
                os.dup2(file.fileno(), stream.fileno())
        code = run(arguments)
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def main():
    warm_up()
    for line in sys.stdin:
        if not (pid := os.fork()):
            be_boatyard(**json.loads(line))
        print(pid, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


if __name__ == "__main__":
    main()
