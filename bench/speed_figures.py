#!/usr/bin/python3
"""Writes the figures that bench/run has printed into docs/performance.md.

Usage: bench/speed_figures.py FILE...

The tables stand between "<!-- speed -->" and "<!-- end -->". The files must hold every case below,
so that no old figure stays among new ones. Of a case in several files, the last file counts.
"""

import re
import sys
from itertools import product
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs/performance.md"
BLOCK = re.compile(r"(<!-- speed -->\n).*?(<!-- end -->)", re.DOTALL)

# What the manual calls a case, and what cases.py does.
COSTS = {
    "SimGrid: ring AllReduce on 1,024 hosts": "SimGrid: ring AllReduce, 1,024 hosts (Y)",
    "The same in goodputsim": "Ring AllReduce",
    "The same, message by message": "Ring AllReduce, `--per-message --no-fold`",
    "`run llama3-405b-16k`: 16,384 ranks, 200 replications": "`llama3-405b-16k`, 200 replications",
    "The same with slow devices and lost links": "`llama3-405b-16k-degraded`, 200 replications",
    "The same with 2% jitter": "`llama3-405b-16k`, 2% jitter",
    "The same with jitter, ECMP and 7:1 oversubscription": "The same with ECMP and 7:1",
    "The same with ECMP and `pfc`": "`llama3-405b-16k`, ECMP and `pfc`",
    "Llama 3 405B on 1,048,576 ranks": "Llama 3 405B, 1,048,576 ranks",
    "`plan llama3-405b-16k`": "`plan llama3-405b-16k`",
    "`plan deepseek-v3-2k`": "`plan deepseek-v3-2k`",
    "A sweep of 1,000 layouts on 1,024 ranks": "A sweep of 1,000 layouts on 1,024 ranks",
    "A million requests to Llama 3 70B":
        "A million requests on eight replicas of Llama 3 70B, at 70% load",
    "`plan` for that load on 64 accelerators": "`plan` for that load on 64 accelerators",
    "100,000 jobs on 2,048 nodes, with backfill":
        "100,000 jobs on 2,048 nodes at 85% load, under EASY",
    "A month of 200 training jobs on 16,384 accelerators":
        "A month of 200 training jobs on 16,384 accelerators",
}
DIFFERENCES = {
    "Flows' finish times, from SimGrid's": "Largest difference from SimGrid's finish times",
    "Steps composed for 40 sets of faults, from simulating each set":
        "Its composed step times against direct simulation, 40 states",
    "Steps of neighbouring jobs, from simulating all together": "Neighbours against `--no-fold`",
}
BROWSER_FLAGS = {"--json": "", "--json --report report.html": ", with the report"}


def figures(measured: dict[str, str], case: str, pattern: str) -> tuple[str, ...]:
    found = re.search(pattern, measured.get(case, ""))
    if not found:
        sys.exit(f"No figure for the case: {case}. Give the output of bench/run for its group too.")
    return found.groups()


def tables(measured: dict[str, str]) -> str:
    lines = ["| case | time | memory |", "| --- | ---: | ---: |"]
    for label, case in COSTS.items():
        seconds, megabytes = figures(measured, case, r"([\d.]+) s, ([\d,]+) MB")
        lines.append(f"| {label} | {float(f'{float(seconds):.2g}'):g} s | {megabytes} MB |")
    lines += ["", "| difference | at most |", "| --- | ---: |"]
    for label, case in DIFFERENCES.items():
        (percent,) = figures(measured, case, r"([\d.e-]+)%")
        lines.append(f"| {label} | {float(percent):.9f}".rstrip("0").rstrip(".") + "% |")
    lines += ["", "| `run llama3-405b-16k` in a browser | time | times native | first run |",
              "| --- | ---: | ---: | ---: |"]
    for (flags, label), name in product(BROWSER_FLAGS.items(), ("Chromium", "Firefox")):
        ratio, *times = figures(measured, f"`run llama3-405b-16k {flags}` in {name}",
                                r"([\d.]+) times native: ([\d.]+) s, at first ([\d.]+) s")
        later, first = (f"{float(seconds):.2g} s" for seconds in times)
        lines.append(f"| {name}{label} | {later} | {ratio} | {first} |")
    (size,) = figures(measured, "The site, with gzip", r"([\d.]+ MB)")
    lines += ["", f"The browser's site is {size} with gzip."]
    return "\n".join(lines) + "\n"


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    output = "".join(Path(name).read_text(encoding="utf-8") for name in sys.argv[1:])
    fresh = tables(dict(re.findall(r"^\| (.*?) \| (.*?) \|", output, re.MULTILINE)))
    text = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(BLOCK.sub(lambda found: found[1] + fresh + found[2], text), encoding="utf-8")


if __name__ == "__main__":
    main()
