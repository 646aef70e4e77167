"""Simulate ML training clusters, from a link to a month.

    import goodputsim, pandas
    result = goodputsim.run("llama3-405b-16k", set={"cluster.fabric.oversubscription": 4})
    table = pandas.DataFrame(goodputsim.sweep("design.yaml", {"cluster.nodes": [512, 1024]}))

A scenario is a dict, a path or the name of an example. Each function runs the command of its name.
Any further keyword becomes that command's flag: `seed=3` is `--seed 3`, `no_fold=True` is
`--no-fold`, and `from_` is `--from`.
"""

import csv
import os
import tempfile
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
Trace = Path | Iterable[Mapping[str, Any]] | None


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
    """A job's step and run, a service or a shared cluster, as `goodputsim run --json` gives it."""
    return call("run", scenario, [], {"set": set, **flags})


def replay(
    scenario: Scenario,
    trace: Trace = None,
    *,
    jobs: Trace = None,
    set: Settings = None,
    **flags: Any,
) -> dict[str, Any]:
    """The same as run(), under a trace: a file, rows such as {"time": "2 h", "node": 3}, or the
    one that the scenario names.

    `jobs` share the cluster: a file, or rows such as {"submit": "0 s", "runtime": "2 h",
    "nodes": 4}.
    """
    with tempfile.TemporaryDirectory() as folder:
        faults = _file_of(trace, os.path.join(folder, "trace.csv"), ["time", "node"])
        table = _file_of(jobs, os.path.join(folder, "jobs.csv"), ["submit", "runtime", "nodes"])
        files = [] if faults is None else [faults]
        return call("replay", scenario, files, {"set": set, "jobs": table, **flags})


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
        path: values if isinstance(values, str) else ",".join(map(_as_item, values))
        for path, values in (vary or {}).items()
    }
    result = call("sweep", scenario, [], {"vary": axes, "set": set, **flags})
    return [_study_row(row) for row in result["rows"]]


def plan(scenario: Scenario, *, set: Settings = None, **flags: Any) -> list[Row]:
    """One row for each candidate, best first. Its `scenario` is a dict that run() takes."""
    result = call("plan", scenario, [], {"set": set, **flags})
    return [_study_row(candidate) for candidate in result["candidates"]]


def _file_of(trace: Trace, path: str, columns_if_empty: list[str]) -> Path | None:
    """Rows are written to `path`."""
    if trace is None or isinstance(trace, (str, os.PathLike)):
        return trace
    rows = list(trace)
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("A trace is a path or a list of dicts, as from frame.to_dict('records').")
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns or columns_if_empty)
        writer.writeheader()
        # pandas fills an empty cell with NaN, which alone differs from itself.
        writer.writerows({key: cell for key, cell in row.items() if cell == cell} for row in rows)
    return path


def _as_item(value: Any) -> str:
    """One value of a list, in which a bare comma would start the next."""
    text = as_text(value)
    return f'"{text}"' if "," in text and text[0] not in "[{\"'" else text


def _study_row(item: Mapping[str, Any]) -> Row:
    rest = dict(item)
    rest.pop("values", None)  # The settings again, as text.
    settings = rest.pop("settings", {})
    result = dict(rest.pop("result", {}))
    scenario = rest.pop("scenario", result.pop("scenario", None))
    return {**settings, **flatten(rest), **flatten(result), "scenario": scenario}
