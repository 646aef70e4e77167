"""Runs groups of benchmarks and prints a Markdown table. Exits 1 if a target is missed."""

import argparse
import sys

from cases import GROUPS


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}")
    groups = parser.parse_args().groups or list(GROUPS)
    for group in groups:
        if group not in GROUPS:
            parser.error(f"unknown group {group}. Choose from {', '.join(GROUPS)}.")
    print("| case | measured | target |\n| --- | --- | --- |")
    missed = False
    for group in groups:
        for row in GROUPS[group]():
            verdict = "" if row.met else " (**missed**)"
            print(f"| {row.case} | {row.measured} | {row.target}{verdict} |", flush=True)
            missed = missed or not row.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
