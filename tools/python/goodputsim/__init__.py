"""Simulate ML training clusters, from a link to a month.

    import goodputsim, pandas
    result = goodputsim.run("llama3-405b-16k", set={"cluster.fabric.oversubscription": 4})
    table = pandas.DataFrame(goodputsim.sweep("design.yaml", {"cluster.nodes": [512, 1024]}))

A scenario is a dict, a path or the name of an example. Each function runs the command of its name.
Any further keyword becomes that command's flag: `seed=3` is `--seed 3`, `no_fold=True` is
`--no-fold`, and `from_` is `--from`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from ._program import (
    BadInputError,
    GoodputsimError,
    GoodputsimWarning,
    Path,
    Scenario,
    as_text,
    call,
)

__all__ = [
    "BadInputError",
    "GoodputsimError",
    "GoodputsimWarning",
    "collective",
    "flatten",
    "plan",
    "replay",
    "run",
    "sweep",
]

Settings = Mapping[str, Any] | None
Row = dict[str, Any]


def flatten(data: Mapping[str, Any], prefix: str = "") -> Row:
    """One row of a table: {"step": {"time_s": 6.7}} gives {"step.time_s": 6.7}."""
    row: Row = {}
    for key, value in data.items():
        if isinstance(value, Mapping):
            row.update(flatten(value, f"{prefix}{key}."))
        else:
            row[prefix + key] = value
    return row


def run(scenario: Scenario, *, set: Settings = None, **flags: Any) -> dict[str, Any]:
    """The step, the memory and the run, as `goodputsim run --json` gives them."""
    return call("run", scenario, [], {"set": set, **flags})


def replay(
    scenario: Scenario, trace: Path, *, set: Settings = None, **flags: Any
) -> dict[str, Any]:
    """The same as run(), under the failures of a trace file."""
    return call("replay", scenario, [trace], {"set": set, **flags})


def collective(
    scenario: Scenario,
    op: str,
    size: str | float | Iterable[str | float],
    *,
    set: Settings = None,
    **flags: Any,
) -> list[Row]:
    """One row for each size. A size is bytes, "1GB", a range "8B..8GiB", or a list of sizes."""
    sizes = size if isinstance(size, Iterable) and not isinstance(size, str) else [size]
    listed = ",".join(each if isinstance(each, str) else f"{round(each)}B" for each in sizes)
    result = call("collective", scenario, [], {"op": op, "size": listed, "set": set, **flags})
    return [flatten(point) for point in result["points"]]


def sweep(
    scenario: Scenario,
    vary: Mapping[str, str | Iterable[Any]] | None = None,
    *,
    set: Settings = None,
    **flags: Any,
) -> list[Row]:
    """One row for each point: its settings, then its result or its `error`.

    `vary` maps a key's path to its values, or to the text that --vary takes.
    """
    axes = {
        path: values if isinstance(values, str) else ",".join(map(as_text, values))
        for path, values in (vary or {}).items()
    }
    result = call("sweep", scenario, [], {"vary": axes, "set": set, **flags})
    return [_study_row(row) for row in result["rows"]]


def plan(scenario: Scenario, *, set: Settings = None, **flags: Any) -> list[Row]:
    """One row for each candidate, best first. Its `scenario` is a dict that run() takes."""
    result = call("plan", scenario, [], {"set": set, **flags})
    return [_study_row(candidate) for candidate in result["candidates"]]


def _study_row(item: Mapping[str, Any]) -> Row:
    rest = dict(item)
    settings = rest.pop("settings", {})
    result = dict(rest.pop("result", {}))
    scenario = rest.pop("scenario", result.pop("scenario", None))
    return {**settings, **flatten(rest), **flatten(result), "scenario": scenario}
