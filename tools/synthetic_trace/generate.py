#!/usr/bin/python3
"""Writes the synthetic year of failures, scenarios/builtin/data/synthetic-year.csv, to stdout.

Nothing in it was observed. It is drawn from published statistics:
  - the rate, the fleet's gaps and the repair times of the InfiniteHBD trace
    (github.com/stepfun-ai/InfiniteHBD-Trace);
  - the mix of causes in the Llama 3 run (arXiv 2407.21783, table 5).
"""

import csv
import math
import random
import sys

NODES = 512
YEAR_S = 365 * 86400
FAULTS_PER_1000_NODE_DAYS = 4.195
GAP_SHAPE = 0.624
REPAIR_SHAPE = 0.451
MEAN_REPAIR_S = 132.8 * 3600

# Cause, count among Llama 3's 419 interruptions, effect, and whether the node goes to repair.
CAUSES: list[tuple[str, int, str, bool]] = [
    ("faulty GPU", 148, "crash", True),
    ("GPU memory", 72 + 19, "crash", True),
    ("software", 54 + 2, "crash", False),
    ("network", 35 + 7, "crash", True),
    ("host maintenance", 32, "crash", True),
    ("other GPU parts", 17 + 6, "crash", True),
    ("other host parts", 3 + 3 + 2 + 2 + 2 + 2, "crash", True),
    ("watchdog timeout", 7, "hang", False),
    ("silent data corruption", 6, "corruption", True),
]


def weibull(draws: random.Random, mean: float, shape: float) -> float:
    """Draws from the Weibull distribution with this mean."""
    return draws.weibullvariate(mean / math.gamma(1 + 1 / shape), shape)


def main() -> None:
    """Writes the trace."""
    draws = random.Random(1)
    faults = round(FAULTS_PER_1000_NODE_DAYS / 1000 * NODES * 365)
    # The gaps are scaled to fill the year, so that the rate is the published one.
    gaps = [weibull(draws, 1, GAP_SHAPE) for _ in range(faults)]
    scale = YEAR_S / sum(gaps)
    print(f"# SYNTHETIC: a year on {NODES} nodes from tools/synthetic_trace/generate.py")
    rows = csv.writer(sys.stdout, lineterminator="\n")
    rows.writerow(["time_s", "node", "cause", "effect", "duration_s"])
    time_s = 0.0
    for gap in gaps:
        time_s += gap * scale
        cause, _, effect, repaired = draws.choices(CAUSES, [row[1] for row in CAUSES])[0]
        repair_s = weibull(draws, MEAN_REPAIR_S, REPAIR_SHAPE) if repaired else 0
        rows.writerow([round(time_s), draws.randrange(NODES), cause, effect, round(repair_s)])


if __name__ == "__main__":
    main()
