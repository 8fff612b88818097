"""A template's values, from files and from `--set`. Each prints as it was written.

Only whole numbers, `true`, `false` and `null` have a type. A list or a mapping prints as JSON.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from boatyard.errors import BoatyardError
from boatyard.spec.objects import parse
from boatyard.spec.problems import Report, SpecError
from boatyard.spec.yaml.source import read_sources

Values = dict[str, Any]

_CONSTANTS = {"true": True, "false": False, "null": None}
_KEY_STEP = r"(?:\\.|[^\\.,=\[\]])+"
_SETTING = re.compile(
    rf"({_KEY_STEP}(?:\.{_KEY_STEP}|\[\d{{1,9}}])*)="
    r"(?:\{((?:\\.|[^\\}])*)}|(?!\{)((?:\\.|[^\\,])*))(?:,|\Z)",
    re.DOTALL,
)


class No(str):
    """`no` or `off` without quotes: it prints as written, and is false in a condition."""

    def __bool__(self) -> bool:
        return False


def gather(files: Sequence[Path], settings: Sequence[str], text_settings: Sequence[str]) -> Values:
    values: Values = {}
    for file in files:
        values = _merged(values, _read(file))
    for setting in settings:
        _apply(setting, values, typed=True)
    for setting in text_settings:
        _apply(setting, values, typed=False)
    return values


def files_in(paths: Sequence[Path], skipping: Sequence[Path] = ()) -> list[Path]:
    """Each file, and for a folder the files under it by name, but for hidden and skipped ones."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        skipped = [each.resolve() for each in skipping if each.resolve() != path.resolve()]
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and not any(map(file.resolve().is_relative_to, skipped))
        ]
        if not inside:
            raise BoatyardError(f"{path} holds no files. Name a file, or a folder that has some.")
        files += inside
    return files


def _typed(text: str) -> Any:
    """Convert a number or a constant only if it prints back the same: 1.30 and 0755 stay text."""
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    return No(text) if text.lower() in ("no", "off", "false") else text


def _read(file: Path) -> Values:
    (source,) = read_sources([file])
    report = Report()
    roots, _ = parse(source, report)
    for root in roots:
        if not isinstance(root.value, dict):
            report.error(root.position, "expected a mapping of values, such as name: dev")
    if report.errors:
        raise SpecError(report.errors)
    values: Values = {}
    for root in roots:
        values = _merged(values, root.data(_typed, _typed))
    return values


def _merged(earlier: Any, later: Any) -> Any:
    """Merge two mappings key by key. Any other later value replaces the earlier one."""
    if not isinstance(later, dict):
        return later
    base = earlier if isinstance(earlier, dict) else {}
    return base | {key: _merged(base.get(key), value) for key, value in later.items()}


def _apply(setting: str, values: Values, *, typed: bool) -> None:
    """Apply one `--set`, in the syntax of Helm and kops: a.b=1,c[0]=x,d={y,z}."""

    def value_of(text: str) -> Any:
        return _typed(_unescaped(text)) if typed else _unescaped(text)

    rest = setting
    while rest:
        found = _SETTING.match(rest)
        if not found:
            raise BoatyardError(
                f"cannot set {setting!r}: {rest!r} is not KEY=VALUE. Write a list as KEY={{a,b}}, "
                "and a comma or a brace in a value with a backslash before it."
            )
        key, items, single = found.groups()
        if items is None:
            _put(values, key, value_of(single))
        else:
            _put(values, key, [value_of(i) for i in re.findall(r"(?s)(?:\\.|[^\\,])+", items)])
        rest = rest[found.end() :]


def _put(values: Values, key: str, value: Any) -> None:
    steps = [
        int(index) if index else _unescaped(name)
        for index, name in re.findall(rf"\[(\d+)]|({_KEY_STEP})", key)
    ]
    owner: Any = values
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if isinstance(step, str):
            owner.setdefault(step, None)
        elif step == len(owner):
            owner.append(None)
        elif step > len(owner):
            raise BoatyardError(f"cannot set {key}: the list's next index is {len(owner)}.")
        container = list if isinstance(following, int) else dict
        if following is None:
            owner[step] = value
        elif not isinstance(owner[step], container):
            owner[step] = container()
        owner = owner[step]


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", text)
