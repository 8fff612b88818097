"""Runs another version of boatyard, from the folder that holds its package."""

import json
import os
import subprocess
import sys


class OtherVersion:
    def __init__(self, folder):
        self.folder = folder

    def python(self, *arguments, input=None, code=0):
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.folder,
            env={**os.environ, "PYTHONPATH": str(self.folder)},
            input=input,
            capture_output=True,
            text=True,
        )
        assert result.returncode == code, result.stderr
        return result.stderr if code else result.stdout

    def json(self, *arguments, input=None):
        return json.loads(self.python("-m", "boatyard", *arguments, "-o", "json", input=input))
