"""Calls the goodputsim program that the wheel holds."""

import json
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Path = str | os.PathLike[str]
Scenario = Mapping[str, Any] | Path


class GoodputsimError(RuntimeError):
    """The command failed. The message is the command's own."""


class BadInputError(GoodputsimError, ValueError):
    """Bad input, or an impossible scenario: the command's exit code 2."""


class GoodputsimWarning(UserWarning):
    """A warning of the command, such as that the job does not fit in memory."""


def _program() -> str:
    bundled = os.path.join(os.path.dirname(__file__), "bin", "goodputsim")
    return os.environ.get("GOODPUTSIM", bundled)


def _plain(value: Any) -> Any:
    """What JSON can hold of a path, a NumPy value or a range."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"{value!r} cannot stand in a scenario. Write a quantity as text: '5 min'.")


def as_text(value: Any) -> str:
    """A value as the command line spells it."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _flag_words(name: str, value: Any) -> Iterator[str]:
    flag = "--" + name.rstrip("_").replace("_", "-")
    if value is True:
        yield flag
    elif isinstance(value, Mapping):
        for path, setting in value.items():
            yield f"{flag}={path}={as_text(setting)}"
    elif isinstance(value, (list, tuple)):
        for each in value:
            yield from _flag_words(name, each)
    elif value is not None and value is not False:
        yield from (flag, as_text(value))


def call(
    command: str, scenario: Scenario, files: Sequence[Path], flags: Mapping[str, Any]
) -> dict[str, Any]:
    """Runs one command with --json."""
    words = [word for name, value in flags.items() for word in _flag_words(name, value)]
    text = ""
    if isinstance(scenario, Mapping):
        text, scenario = json.dumps(scenario, default=_plain, indent=1), "-"
    done = subprocess.run(
        [_program(), command, "--json", *words, "--", scenario, *files],
        input=text,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    # A long warning continues on indented lines.
    warning = re.compile(r"^warning: (.*(?:\n {9}.*)*)\n?", re.M)
    for sentence in warning.findall(done.stderr):
        warnings.warn(re.sub(r"\n +", " ", sentence), GoodputsimWarning, stacklevel=3)
    if done.returncode != 0:
        message = warning.sub("", done.stderr).strip() or f"exit code {done.returncode}"
        raise (BadInputError if done.returncode == 2 else GoodputsimError)(message)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def main() -> None:
    """The `goodputsim` command of an installed wheel."""
    os.execv(_program(), ["goodputsim", *sys.argv[1:]])
