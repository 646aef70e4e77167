#!/usr/bin/python3
"""Writes the figures of `goodputsim validate --json` into the manual, or checks them there.

Usage: goodputsim validate --json | tools/fit_step/manual_figures.py [--check]

A block runs from "<!-- figures: NAME -->" to "<!-- end -->".
"""

import json
import pathlib
import re
import sys
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

PAGES = [pathlib.Path("README.md"), *sorted(pathlib.Path("docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
FITTED = "Training steps"
LEFT_OUT = "Training steps, each source left out"
SET_ASIDE = "Training steps, set aside"
POWER = "An H100's throughput"
ACCOUNTING = "Accounting, not a forecast"
CALIBRATED = "Training steps, calibrated on three"
COLLECTIVES = "Collectives against nccl-tests"
LARGE = "Collectives on 4 to 128 nodes"
UNSEEN = "Collectives, each source left out"
PAUSED = "Single flows under pauses, against packet simulation"
CONGESTION = ("pfc, ", "dcqcn, ", "spray, ")
SITES = "INTELLECT-1"
SERVING = ("Serving", "Two pools")


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def slices_of(validation: Json, name: str) -> dict[str, Json]:
    (found,) = [one for one in validation["accuracy"] if one["name"] == name]
    wanted = ("all", "source", "nodes")
    return {piece["name"]: piece for piece in found["slices"] if piece["by"] in wanted}


def errors(validation: Json, labels: list[tuple[str, str, str]]) -> str:
    rows = []
    for label, name, piece_name in labels:
        piece = slices_of(validation, name)[piece_name]
        figures = [percent(piece["median_error"]), percent(piece["p90_error"])]
        rows.append([label, str(piece["rows"]), *figures])
    return table(["against", "rows", "median error", "nine in ten within"], rows)


def headline(validation: Json) -> str:
    return errors(
        validation,
        [
            ("Published steps, each source left out of the fit", LEFT_OUT, "all"),
            ("Steps of four sources, unseen while the model was made", SET_ASIDE, "all"),
            ("A source's steps, after `calibrate` on three of them", CALIBRATED, "all"),
            ("Reserved memory", "Memory, reserved", "all"),
            ("nccl-tests from 16 MiB, each source left out", UNSEEN, "from 16 MiB"),
            (
                "Serving throughput, each source left out",
                "Serving, throughput, source left out",
                "all",
            ),
        ],
    )


def summary(validation: Json) -> str:
    elsewhere = (COLLECTIVES, LARGE, UNSEEN, PAUSED, *SERVING)
    names = [one["name"] for one in validation["accuracy"]]
    return errors(
        validation, [(name, name, "all") for name in names if not name.startswith(elsewhere)]
    )


def serving(validation: Json) -> str:
    names = [one["name"] for one in validation["accuracy"] if one["name"].startswith(SERVING)]
    return "\n".join(
        [
            errors(validation, [(name, name, "all") for name in names]),
            claim_table(validation, lambda name: name.startswith(SERVING)),
        ]
    )


def collectives(validation: Json) -> str:
    return errors(
        validation,
        [
            ("First table, mostly on one or two nodes: all sizes", COLLECTIVES, "all sizes"),
            ("The same from 16 MiB", COLLECTIVES, "from 16 MiB"),
            ("Of those, on one node", COLLECTIVES, "one, from 16 MiB"),
            ("Of those, on two", COLLECTIVES, "two, from 16 MiB"),
            ("Second table, on 4 to 128 nodes, from 16 MiB", LARGE, "from 16 MiB"),
            ("Both from 16 MiB, each source left out of the fit", UNSEEN, "from 16 MiB"),
        ],
    )


def congestion(validation: Json) -> str:
    def worst(label: str, prefix: str, bound: str) -> list[str]:
        found = [claim for claim in validation["claims"] if claim["name"].startswith(prefix)]
        # Limits lie a factor or a share to each side of the reference.
        ratios = [
            claim["value"] / (claim["min"] * claim["max"]) ** 0.5
            if bound.startswith("a factor")
            else 2 * claim["value"] / (claim["min"] + claim["max"])
            for claim in found
        ]
        return [label, str(len(found)), f"{min(ratios):.2f} to {max(ratios):.2f}", bound]

    rows = [
        worst("`pfc`: the last flow of a case", "pfc, the last flow", "10%"),
        worst("`pfc`: a victim beside an incast", "pfc, the victim beside", "a factor of 1.5"),
        worst("`spray`: a permutation", "spray, ", "10%"),
    ]
    testbed = claim_table(
        validation,
        lambda name: name.startswith(CONGESTION) and ("share" in name or "total" in name),
    )
    return "\n".join(
        [
            table(["against packets", "cases", "simulated over reference", "allowed"], rows),
            errors(validation, [("Single flows under `pfc`", PAUSED, "all")]),
            testbed,
        ]
    )


def sites(validation: Json) -> str:
    return claim_table(validation, lambda name: name.startswith(SITES))


def sources(validation: Json) -> str:
    columns = [slices_of(validation, name) for name in (FITTED, LEFT_OUT, SET_ASIDE, CALIBRATED)]
    rows = [
        [name, str(piece["rows"])]
        + [percent(column[name]["median_error"]) if name in column else "" for column in columns]
        for name, piece in columns[0].items()
        if name != "all"
    ]
    return table(["source", "rows", "fitted", "left out", "set aside", "calibrated"], rows)


def claim_table(validation: Json, wanted: Callable[[str], bool]) -> str:
    def cell(claim: Json, key: str) -> str:
        if key not in claim:
            return ""
        return f"{claim[key]:.2f} s" if claim["unit"] == "s" else percent(claim[key])

    rows = [
        [claim["name"], *(cell(claim, key) for key in ("value", "min", "max"))]
        for claim in validation["claims"]
        if wanted(claim["name"])
    ]
    return table(["claim", "found", "at least", "at most"], rows)


def claims(validation: Json) -> str:
    elsewhere = (POWER, ACCOUNTING, SITES, *CONGESTION, *SERVING)
    return claim_table(validation, lambda name: not name.startswith(elsewhere))


def power(validation: Json) -> str:
    return claim_table(validation, lambda name: name.startswith(POWER))


def accounting(validation: Json) -> str:
    return claim_table(validation, lambda name: name.startswith(ACCOUNTING))


def constants(validation: Json) -> str:
    by_source: dict[str, list[str]] = {}
    for line in validation["one_source_constants"]:
        constant, source = line.split(": ")
        by_source.setdefault(source, []).append(re.sub(r"^(\w+)", r"`\1`", constant))
    rows = [[source, "; ".join(names)] for source, names in sorted(by_source.items())]
    return table(["source", "constants that it decides"], rows)


BLOCKS: dict[str, Callable[[Json], str]] = {
    block.__name__: block
    for block in (headline, summary, sources, claims, power, accounting, constants)
    + (collectives, congestion, sites, serving)
}


def main() -> int:
    validation = json.load(sys.stdin)
    stale = False
    for page in PAGES:
        text = page.read_text()
        fresh = BLOCK.sub(lambda found: found[1] + BLOCKS[found[2]](validation) + found[3], text)
        if fresh == text:
            continue
        if "--check" in sys.argv:
            print(f"{page} is stale. Run: goodputsim validate --json | {sys.argv[0]}")
            stale = True
        else:
            page.write_text(fresh)
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
