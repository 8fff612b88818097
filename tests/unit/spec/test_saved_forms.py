"""Files as people save them give the graph of the clean file, from -f and from the store."""

import copy
import io
import json
import re

import pytest
from ruamel.yaml import YAML

from tests.support.command import run_boatyard
from tests.support.specs import edited

# It comes early in each spec, so that an offset in bytes is not the offset in characters.
FOREIGN = "é 日本 \U0001f600"
SPECS = {
    "aws": edited(
        "aws-public",
        ("  networking:\n", f"  cloudLabels: {{note: {FOREIGN}}}\n  networking:\n"),
        ("  role: Node\n", "  role: Node\n  detailedInstanceMonitoring: true\n"),
        ("role: ControlPlane", "role: Master"),
    ),
    "gce": edited(
        "gce-ingress",
        ("  topology:\n", f"  fileAssets: [{{name: a, content: {FOREIGN}}}]\n  topology:\n"),
        ("  api:\n", "  metricsServer: {enabled: true}\n  api:\n"),
    ),
    "gke": edited("gke", ("team: platform", f"team: {FOREIGN}")),
}
ENUM = r"\b(cloudProvider|role|type|class|pathType|autoscalingProfile|diskType|imageType): (\w+)"
EXPORTED = {
    "uid": "3b1f",
    "generation": 4,
    "resourceVersion": "7",
    "creationTimestamp": "2024-01-02T03:04:05Z",
    "managedFields": [{"manager": "kubectl", "fieldsV1": {"f:spec": {}}}],
}


def objects(text):
    return list(YAML(typ="safe").load_all(text))


def as_yaml(*documents):
    yaml, stream = YAML(), io.StringIO()
    yaml.dump_all(documents, stream)
    return stream.getvalue()


def listed(items, kind="List"):
    return {"apiVersion": "v1", "kind": kind, "items": items}


def shared(value, seen):
    """With equal lists and maps made one object, which YAML writes as an anchor and aliases."""
    if isinstance(value, dict):
        value = {key: shared(each, seen) for key, each in value.items()}
    elif isinstance(value, list):
        value = [shared(each, seen) for each in value]
    return seen.setdefault(repr(value), value)


def aliases_across_items(text):
    items = [each | {"status": {"ready": True}} for each in objects(text)]
    text = as_yaml(listed(shared(items, {})))
    assert "status: *" in text
    return text


def exported(text):
    items = copy.deepcopy(objects(text))
    for item in items:
        item["metadata"] |= copy.deepcopy(EXPORTED)
        item["status"] = {"conditions": [{"type": "Ready"}]}
    return as_yaml(*items)


def replacing(pattern, by):
    return lambda text: re.sub(pattern, by, text)


def crlf(text):
    return text.replace("\n", "\r\n")


FORMS = {
    "crlf": crlf,
    "bom": lambda text: text.encode("utf-8-sig"),
    "boms of joined files": lambda text: "\ufeff" + text.replace("---\n", "\ufeff---\n"),
    "utf-16": lambda text: crlf(text).encode("utf-16"),
    "utf-16 big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "no last line end": str.rstrip,
    "json array": lambda text: json.dumps(objects(text), ensure_ascii=False),
    "json documents": lambda text: "\n---\n".join(map(json.dumps, objects(text))),
    "json List": lambda text: crlf(json.dumps(listed(objects(text)), indent="\t")),
    "List": lambda text: as_yaml(listed(objects(text))),
    "List of a kind": lambda text: as_yaml(
        *(listed([each], f"{each['kind']}List") for each in objects(text))
    ),
    "empty documents": lambda text: f"---\n# none\n---\n{text}---\n{{}}\n---\nnull\n---\n",
    "empty Lists": lambda text: as_yaml(listed([]), listed(None)) + f"---\n{text}",
    "reversed documents": lambda text: "---\n".join(reversed(text.split("---\n"))),
    "anchors": aliases_across_items,
    "merge keys": replacing(
        r"(?m)^metadata:\n  (name: .*)", r"status: &a {\1}\nmetadata:\n  <<: *a"
    ),
    "v": replacing(r'(Version: "?)1\.', r"\1v1."),
    "upper case": replacing(ENUM, lambda found: f"{found[1]}: {found[2].upper()}"),
    "lower case": replacing(ENUM, lambda found: f"{found[1]}: {found[2].lower()}"),
    "ControlPlane": replacing("role: Master", "role: ControlPlane"),
    "quoted numbers": replacing(r"(?m): (\d+)(?=$|[,}])", r': "\1"'),
    "yes and no": lambda text: text.replace(": true", ": yes").replace(": false", ": No"),
    "exported": exported,
}
CASES = [
    (spec, form) for spec in SPECS for form in FORMS if (spec, form) != ("gke", "ControlPlane")
]


def graph(*arguments):
    tasks = run_boatyard("graph", "-o", "json", *arguments).json()["tasks"]
    return {task["key"]: (task["fingerprint"], task["needs"]) for task in tasks}


def saved(folder, content):
    file = folder / "cluster.yaml"
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    return {spec: graph("-f", saved(folder, text)) for spec, text in SPECS.items()}


@pytest.mark.parametrize(("spec", "form"), CASES)
def test_the_graph_is_that_of_the_clean_file(boatyard, tmp_path, clean, spec, form):
    content = FORMS[form](SPECS[spec])
    assert content != SPECS[spec]
    file = saved(tmp_path, content)
    assert graph("-f", file) == clean[spec]
    boatyard("create", "-f", file)
    assert graph("--name", objects(SPECS[spec])[0]["metadata"]["name"]) == clean[spec]


@pytest.mark.parametrize("spec", SPECS)
def test_the_graph_shows_a_changed_character(tmp_path, clean, spec):
    assert graph("-f", saved(tmp_path, SPECS[spec].replace("é", "e"))) != clean[spec]


AMBIGUOUS = {
    "a version that lost its zero": (replacing(r'(Version: )"?1\.34.*', r"\g<1>1.4"), '"1.40"'),
    "a key twice": (replacing("(?m)^spec:\n", "spec: {}\nspec:\n"), "duplicate key 'spec'"),
    "documents with no ---": (replacing("---\n", ""), "put --- between documents"),
    "utf-16 with no mark": (
        lambda text: text.replace(FOREIGN, "a").encode("utf-16-le"),
        "UTF-16 without a byte order mark",
    ),
    "foreign utf-16 with no mark": (lambda text: text.encode("utf-16-be"), "byte order mark"),
    "windows-1252": (lambda text: text.encode("cp1252", "replace"), "Windows-1252"),
    "joined json": (lambda text: "\n".join(map(json.dumps, objects(text))), "second JSON value"),
    "a leading zero": (replacing("(maxSize|maxNodeCount): ", r"\1: 0"), "octal or decimal"),
}


@pytest.mark.parametrize("form", AMBIGUOUS)
@pytest.mark.parametrize("spec", ["aws", "gke"])
def test_what_is_ambiguous_is_named_and_placed(boatyard, tmp_path, spec, form):
    change, cause = AMBIGUOUS[form]
    file = saved(tmp_path, change(SPECS[spec]))
    for command in ("graph", "create"):
        error = boatyard(command, "-f", file, code=1).err
        assert re.search(rf"cluster\.yaml:\d+:\d+: .*{re.escape(cause)}", error), command


def test_a_kind_in_full_width_letters_is_never_ignored(boatyard, tmp_path):
    file = saved(tmp_path, SPECS["gce"].replace("kind: Ingress", f"kind: {full_width('Ingress')}"))
    assert (
        "did you mean 'Ingress'" in boatyard("graph", "-f", file, "--allow-unsupported", code=1).err
    )


def test_a_refused_name_is_not_offered_to_the_pools(boatyard, tmp_path):
    file = saved(tmp_path, SPECS["gke"].replace("name: orchard", "name: Vië", 1))
    error = boatyard("graph", "-f", file, code=1).err
    assert "'Vië' is not valid" in error
    assert "write name" not in error


def full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in text)
