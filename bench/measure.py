"""Runs a command, and measures what it cost."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Any, Sequence


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float
    output: str

    def json(self) -> Any:
        return json.loads(self.output)


def measure_once(command: Sequence[str]) -> Cost:
    # A child's peak memory starts at that of its parent, so the small GNU time stands between.
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as output, \
            tempfile.TemporaryFile("w+") as errors:
        began = time.monotonic()
        child = subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", peak.name, *command],
                                 stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall_s = time.monotonic() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
        return Cost(usage.ru_utime + usage.ru_stime, wall_s, int(peak.read()) * 1024 / 1e6,
                    output.read())


def measure(*command: str) -> Cost:
    """The median by CPU time of five runs, or of three if they take over two seconds."""
    costs = [measure_once(command)]
    while len(costs) < (5 if costs[0].cpu_s < 2 else 3):
        costs.append(measure_once(command))
    return sorted(costs, key=lambda cost: cost.cpu_s)[len(costs) // 2]


def count_instructions(*command: str) -> int:
    """For ratios that the clock is too noisy for, or that the size of the caches would decide."""
    with tempfile.NamedTemporaryFile("r") as counts:
        measure_once(["valgrind", "--tool=cachegrind", "--cache-sim=no",
                      f"--cachegrind-out-file={counts.name}", *command])
        return int(counts.read().rsplit("summary:", 1)[1])
