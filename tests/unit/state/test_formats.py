"""Every release must open these fixtures. Add a folder for a new format, and never edit one."""

import re
import shutil
from pathlib import Path

import pytest

from boatyard.clouds.storage import open_storage
from boatyard.cloudup.ledger import Ledger
from boatyard.errors import BoatyardError
from boatyard.state import open_store
from boatyard.state.lock import LockState

FIRST = Path(__file__).parents[2] / "fixtures/formats/1"
NAME = "dev.example.com"
READERS = {
    "spec.yaml": lambda store: store.read(NAME),
    "revisions/1.yaml": lambda store: store.revision(NAME, 1),
    "ledger.json": lambda store: Ledger.read(store.folder(NAME)),
    "lock.json": lambda store: LockState.read(store.folder(NAME)),
}


def test_format_1_opens(boatyard):
    assert boatyard("get", "revisions", NAME, "--state", FIRST, "-o", "json").json() == [
        {"revision": 1, "time": "2026-12-01T09:00:00Z", "author": "ci@runner"},
        {"revision": 2, "time": "2026-12-02T09:00:00Z", "author": "ci@runner"},
    ]
    get = ("get", "all", NAME, "--state", FIRST, "-o", "yaml")
    assert boatyard(*get).out == "# Reviewed.\n" + boatyard(*get, "--revision", 1).out
    store = open_store(str(FIRST))
    assert READERS["ledger.json"](store) == Ledger(
        made={"Record/api": {"name": "api.dev.example.com"}},
        entries={"Subnet/a": {"tags": ["team"]}},
        place={"account": "123456789012", "region": "us-east-1"},
    )
    lock = READERS["lock.json"](store)
    assert (str(lock.holder), lock.doing) == ("ci@runner (pid 4242)", "update cluster")
    assert (lock.until - lock.since, lock.made) == (60, ("Vpc/dev.example.com",))


def test_format_2_of_the_ledger_opens():
    assert Ledger.read(open_storage(str(FIRST.with_name("2")))) == Ledger(
        made={"Record/api": {"name": "api.dev.example.com"}},
        entries={"Subnet/a": {"tags": ["team"]}},
        place={"account": "123456789012", "region": "us-east-1"},
        contents={"Record/api": {"ttl": "39fa9ec1"}},
        kept={"Vpc": ["vpc-1"]},
        terraform_kinds=["Subnet"],
        applied={"networkCIDR": "10.10.0.0/16"},
        made_with={"NodePool/a": {"disk_type": "0c5d2b1f"}},
    )


@pytest.mark.parametrize("path", READERS)
def test_a_newer_or_damaged_object_is_refused(tmp_path, path):
    shutil.copytree(FIRST, tmp_path, dirs_exist_ok=True)
    file, store = tmp_path / NAME / "boatyard" / path, open_store(str(tmp_path))
    file.write_text(re.sub(r'(format(":)?) 1', r"\1 99", file.read_text(), count=1))
    with pytest.raises(BoatyardError, match=f"{path} has format 99.*Upgrade boatyard"):
        READERS[path](store)
    file.write_text("[" * 100_000)
    with pytest.raises(BoatyardError, match=f"{path}( is damaged|:1:1: the first line)"):
        READERS[path](store)
