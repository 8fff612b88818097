"""Runs each instance of the sandbox's clouds as a QEMU guest, on a network with no route out.

- The image has the packages that a node needs, and trusts the sandbox's certificate authority.
- Volumes and AWS' second interface are plugged in when the cloud attaches them. Volumes are NVMe
  disks on AWS and SCSI disks on GCE, and outlive their instance.
- The clouds' APIs answer under their real host names, over HTTPS.
- DNS has the zones' A records. An AWS load balancer's name has its targets' addresses, and a GCE
  load balancer's address passes port 443 to one instance behind it.
"""

import os
import shutil
import sys
from collections.abc import Sequence

from boatyard.sandbox.machines import cache
from boatyard.sandbox.process import SandboxError
from boatyard.sandbox.run import run_command

# By program, the Debian package that has it.
PROGRAMS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "qemu-img": "qemu-utils",
    "mmdebstrap": "mmdebstrap",
    "mke2fs": "e2fsprogs",
    "dnsmasq": "dnsmasq-base",
    "socat": "socat",
    "ip": "iproute2",
    "ssh-keygen": "openssh-client",
    "unshare": "util-linux",
}


def run_with_machines(command: Sequence[str]) -> int:
    """Run `command` in a new network namespace with the clouds and their guests."""
    os.environ["PATH"] += f"{os.pathsep}/usr/sbin"
    if missing := [package for name, package in PROGRAMS.items() if not shutil.which(name)]:
        raise SandboxError(
            f"--machines needs Linux and more programs. Run: apt-get install {' '.join(missing)}"
        )
    # Before the namespace, from which no package registry can be reached.
    cache.fill()
    inside = [sys.executable, "-P", "-m", "boatyard.sandbox.machines.inside", *command]
    return run_command(["unshare", "--map-root-user", "--net", "--mount", *inside], os.environ)
