"""`volumeMounts`, with stand-ins for every program that touches a disk."""

import os

import pytest

from boatyard.node import mounts
from tests.support.stand_ins import StandIns

MOUNT = {
    "device": "/dev/xvdd",
    "path": "/data",
    "filesystem": "xfs",
    "formatOptions": ["-K"],
    "mountOptions": ["noatime"],
}


@pytest.mark.parametrize("blank", [True, False])
def test_a_disk_is_found_under_its_nvme_name_and_formatted_only_if_blank(
    blank, tmp_path, monkeypatch
):
    programs = StandIns(tmp_path)
    for name, script in {
        "mountpoint": "exit 1",
        "lsblk": "case $last in /dev/*) exit 1 ;; esac; echo /dev/nvme0n1 /dev/nvme1n1; exit",
        "nvme": r"case $last in *1n1) n=xvdd ;; *) n=xvdda ;; esac; printf '\0%-32s' $n",
        "mkfs.xfs": "",
        "blkid": "echo 1234",
        "systemd-escape": "echo data.mount",
    }.items():
        programs.add(name, script)
    if not blank:
        (programs.disks / "nvme1n1").mkdir()
    monkeypatch.setenv("PATH", f"{programs.bin}:{os.environ['PATH']}")
    monkeypatch.setattr(mounts, "UNITS", tmp_path)

    mounts.mount_all([MOUNT])

    assert programs.calls("mkfs") == (["mkfs.xfs -K /dev/nvme1n1"] if blank else [])
    unit = "What=/dev/disk/by-uuid/1234\nWhere=/data\nType=xfs\nOptions=noatime,nofail\n"
    assert unit in (tmp_path / "data.mount").read_text()
    assert programs.calls()[-1] == "systemctl enable --now data.mount"
