#!/usr/bin/python3
"""Measures how soon input past each limit is refused, and that traces are read in linear time.

Usage: bench/reading/limits.py PROGRAM
Prints processor time and peak memory. Exits 1 if an input is not refused for the expected cause.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain, repeat
from pathlib import Path

EXAMPLE = "llama3-405b-16k"
CLUSTER = "cluster: {accelerator: h100-sxm, nodes: 1}\n"
Case = tuple[str, list[str], str]  # What is tried, the arguments, and words of the refusal.


def save(name: str, parts: str | Iterable[str]) -> str:
    with open(name, "w") as file:
        file.writelines([parts] if isinstance(parts, str) else parts)
    return name


def sparse(name: str, size: int) -> str:
    os.truncate(save(name, ""), size)
    return name


def document_cases() -> Iterator[Case]:
    yield "Scenario size", ["check", sparse("a.yaml", 5 << 20)], "4.00 MiB"
    yield "Values in YAML", ["check", save("a.yaml", "name:\n" + "- 1\n" * 400_001)], "400,000"
    yield "Nesting", ["check", save("a.yaml", "name: " + "[" * 1_000_000)], "limit of 64"
    aliases = (f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    yield "Alias expansion", ["check", save("a.yaml", ["a0: &a0 x\n", *aliases])], "400,000"
    for n in range(20):
        save(f"{n}.yaml", f"extends: {n + 1}.yaml")
    yield "Depth of extends", ["check", "0.yaml"], "limit of 16"


def trace_cases() -> Iterator[Case]:
    yield "Trace size", ["fit", sparse("a.csv", 2 << 30)], "1.00 GiB"
    values = chain(['[{"node_id": ['], repeat("1," * 1000, 20_001), ["1]}]"])
    yield "Values in JSON", ["fit", save("a.json", values)], "20,000,000"
    header = "time,node" + "".join(f",c{n}" for n in range(998))
    yield "Table columns", ["fit", save("a.csv", header + ",more\n")], "1000 columns"
    yield "Table cells", ["fit", save("a.csv", header + "\n1 s,1" * 100_001)], "100,000,000"
    with gzip.open("a.0.et", "wb", compresslevel=1) as file:
        file.writelines(repeat(bytes(1 << 20), 1025))
    yield "Decompressed size", ["run", save("a.yaml", CLUSTER + "job: {chakra: a}")], "1.00 GiB"


def expansion_cases() -> Iterator[Case]:
    save("a.conf", "SwitchName=leaf Nodes=gpu[1-99999]x[1-99999]\n")
    slurm = "cluster: {accelerator: h100-sxm, fabric: {kind: slurm, file: a.conf}}"
    yield "Host list", ["topology", save("a.yaml", slurm)], "1,048,576"
    yield "Ranks", ["run", EXAMPLE, "--set", "cluster.nodes=524289"], "4,194,304"
    yield "Events", ["run", EXAMPLE, "--no-fold", "--set", "job.global_batch=2048000"], "events"
    axes = ["--vary", "seed=1..1000:1", "--vary", "replications=1..1000:1"]
    yield "Sweep points", ["sweep", EXAMPLE, *axes], "100,000"
    script = save("a.sh", "A=aaaaaaaa\n" + "A=$A$A\n" * 60 + "python train.py --num-layers $A")
    yield "Script expansion", ["import", script], "16.0 MiB"


def linear_cases() -> Iterator[Case]:
    def row(n: int) -> str:
        time = datetime(2025, 1, 1) + timedelta(seconds=n * 7919 % 31_000_003)
        return f'{time},gpu-{n % 2048},"Xid {n % 7}, off the bus",{n % 100}.5 h\n'

    for rows in (100_000, 1_000_000):
        trace = save("a.csv", chain(["time,node,cause,duration\n"], map(row, range(rows))))
        yield f"Reading and fitting {rows:,} rows", ["fit", trace], ""


def measure(program: Path, case: Case) -> bool:
    name, words, cause = case
    with subprocess.Popen(
        [program, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as child:
        message = child.stderr.read() if child.stderr else ""
        _, status, usage = os.wait4(child.pid, 0)
    print(f"{name:36} {usage.ru_utime + usage.ru_stime:6.2f} s {usage.ru_maxrss >> 10:6} MiB")
    good = os.waitstatus_to_exitcode(status) == (2 if cause else 0) and cause in message
    if not good:
        print(f"  unexpected: {message}")
    return good


def main() -> None:
    program = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        cases = chain(document_cases(), trace_cases(), expansion_cases(), linear_cases())
        outcomes = [measure(program, case) for case in cases]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
