"""Works out from the text of an instance's serial console where its boot stands."""

import enum
import json
import re
from dataclasses import dataclass

from boatyard.node import status


class BootState(enum.StrEnum):
    """From the most telling to the least."""

    FAILED = "failed"
    """The last try of the boot or the upkeep failed, or cloud-init or the kernel did before it."""
    WORKING = "working"
    UNREADABLE = "unreadable"
    """The cloud refused the call that reads the console."""
    SILENT = "silent"
    """The boot program has written nothing yet, or so long ago that the cloud has dropped it."""
    DONE = "done"


@dataclass(frozen=True)
class BootStatus:
    state: BootState
    text: str
    """A few short lines, with no control character and nothing that looks like a secret."""


_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)?)")
_KERNEL_START = re.compile(r"\[ *0\.0+\] Linux version ")
_EARLY_FAILURE = re.compile(
    r"Kernel panic.*|You are in emergency mode"
    r"|Failed to start .*(?i:cloud-init|cloud-config|cloud-final|boatyard|Kubernetes node).*"
    r"|(?<=\[WARNING\]: )(Fail|fail|Running module|No instance data|Can not apply|Used fallback).*"
    r"|(?<=\[ERROR\]: ).*|(?<=\[CRITICAL\]: ).*"
)


def boot_status(console: str) -> BootStatus:
    lines = _since_last_start(console)
    records = [record for line in lines if (record := _record(line))]
    if not records:
        return _before_the_program(lines)
    for command in ("boot", "upkeep"):
        own = [(state, text) for name, state, text in records if name == command]
        if own and own[-1][0] != "done":
            return _unfinished(command, own)
    return BootStatus(BootState.DONE, "The boot has finished.")


def cleaned(text: str, most_lines: int = status.MOST_LINES) -> list[str]:
    """Return lines that are safe to print. Any program on the instance can write to its console."""
    return status.shortened(status.redacted(printable_text(text)), most_lines)


def printable_text(text: str) -> str:
    return "".join(
        c if c.isprintable() or c == "\n" else " " if c == "\t" else ""
        for c in _ESCAPES.sub("", text)
    )


def _since_last_start(console: str) -> list[str]:
    lines = _ESCAPES.sub("", console).split("\n")
    starts = (
        index
        for index, line in enumerate(lines)
        if _KERNEL_START.search(line) and status.MARK not in line
    )
    return lines[max(starts, default=0) :]


def _record(line: str) -> tuple[str, str, str] | None:
    # Another writer's text may stand before or after the record, or have cut it in two.
    try:
        value, _ = json.JSONDecoder().raw_decode(line.partition(status.MARK)[2])
    except (ValueError, RecursionError):
        return None
    match value:
        case [str(command), str(state), str(text)]:
            return command, state, text
    return None


def _unfinished(command: str, records: list[tuple[str, str]]) -> BootStatus:
    step = detail = failure = failed_step = ""
    is_trying = False
    for state, text in records:
        if state == "step":
            # A failure is over once a later try has got past the step at which it happened.
            if is_trying and step == failed_step != text:
                failure = ""
            step, detail, is_trying = text, "", True
        elif state == "detail":
            detail = text
        elif state == "failed":
            failure, failed_step, detail, is_trying = text, step, "", False
        elif state == "done":
            step = detail = failure = ""
    name = "The boot" if command == "boot" else "The control plane's upkeep"
    if failure:
        where = f" while {failed_step}" if failed_step else ""
        return _status(BootState.FAILED, f"{name} failed{where}: {failure}")
    return _status(BootState.WORKING, f"{name} is {step or 'under way'}. {detail}")


def _before_the_program(lines: list[str]) -> BootStatus:
    silent = "No word from the boot program yet."
    if failures := [found[0] for line in lines if (found := _EARLY_FAILURE.search(line))]:
        first = list(dict.fromkeys(failures))[: status.MOST_LINES - 1]
        return _status(BootState.FAILED, "\n".join([f"{silent} The console shows:", *first]))
    text = "\n".join(lines).lower()
    if not text.strip():
        return BootStatus(BootState.SILENT, f"{silent} The console is empty.")
    if _KERNEL_START.search(lines[0]) and " login:" in text and "cloud-init" not in text:
        return BootStatus(
            BootState.FAILED,
            "The machine has started without cloud-init. Use an image that has it.",
        )
    if re.search(r"cloud-init v\. \S+ finished", text):
        return BootStatus(BootState.SILENT, f"{silent} cloud-init has finished.")
    return BootStatus(BootState.SILENT, silent)


def _status(state: BootState, text: str) -> BootStatus:
    return BootStatus(state, "\n".join(cleaned(text)))
