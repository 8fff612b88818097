"""`--phase` and `--lifecycle-overrides`, for every command that compiles a spec."""

import functools
from collections.abc import Callable
from typing import Any

import click

from boatyard.tasks.lifecycle import Lifecycle, Lifecycles, Phase


def lifecycle_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds both options, and passes the command one argument, `lifecycles`."""

    @click.option(
        "--phase",
        type=click.Choice([phase.value for phase in Phase], case_sensitive=False),
        help="Manage one phase alone.",
    )
    @click.option(
        "--lifecycle-overrides",
        "overrides",
        multiple=True,
        metavar="KIND=LIFECYCLE,...",
        callback=_parse_overrides,
        help=f"Give kinds another lifecycle: {', '.join(Lifecycle)}.",
    )
    @functools.wraps(command)
    def wrapper(phase: str | None, overrides: dict[str, Lifecycle], **others: Any) -> Any:
        return command(lifecycles=Lifecycles(Phase(phase) if phase else None, overrides), **others)

    return wrapper


def _parse_overrides(
    _context: click.Context, _option: click.Parameter, given: tuple[str, ...]
) -> dict[str, Lifecycle]:
    by_name = {lifecycle.lower(): lifecycle for lifecycle in Lifecycle}
    overrides: dict[str, Lifecycle] = {}
    for pair in filter(str.strip, ",".join(given).split(",")):
        kind, _, name = (part.strip() for part in pair.partition("="))
        lifecycle = by_name.get(name.lower())
        if lifecycle is None:
            raise click.BadParameter(f"{pair!r} is not KIND= and one of {', '.join(Lifecycle)}.")
        if overrides.setdefault(kind, lifecycle) is not lifecycle:
            raise click.BadParameter(f"{kind} is given two lifecycles.")
    return overrides
