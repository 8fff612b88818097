"""Runs real Terraform, with the real Google provider, against the local Google Cloud."""

import json
import os
import subprocess

from tests.support.programs import TOOLS, program


class Terraform:
    def __init__(self, google, folder):
        self.folder = folder
        self.environment = {
            **os.environ,
            **google.environment,
            "CHECKPOINT_DISABLE": "1",
            "TF_CLI_CONFIG_FILE": os.devnull,
            # The provider asks Google who it is. This way, nothing leaves loopback.
            "HTTPS_PROXY": google.url,
            "NO_PROXY": "127.0.0.1",
        }

    def run(self, command, *arguments):
        done = subprocess.run(
            [program("terraform"), command, "-no-color", *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        (self.folder / f"{command}.log").write_text(done.stdout + done.stderr)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def validate(self):
        self.run("fmt", "-check", "-diff", "-recursive")
        self.run("init", f"-plugin-dir={TOOLS / 'plugins'}")
        assert json.loads(self.run("validate", "-json"))["diagnostics"] == []

    def apply(self):
        self.run("apply", "-auto-approve", "-parallelism=100")

    def assert_plans_nothing(self):
        self.run("plan", "-detailed-exitcode", "-parallelism=100")
