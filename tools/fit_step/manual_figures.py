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
LEFT_OUT = "Training steps, each source left out"
SET_ASIDE = "Training steps, set aside"
POWER = "An H100's throughput"
ACCOUNTING = "Accounting, not a forecast"
CALIBRATED = "Training steps, calibrated on three"
COLLECTIVES = "Collectives against nccl-tests"
LARGE = "Collectives on 4 to 128 nodes"
UNSEEN = "Collectives, each source left out"
PAUSED = "Single flows under pauses, against packet simulation"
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
            ("Step time, with each publisher's runs left out of the fit", LEFT_OUT, "all"),
            ("Step time, on runs unseen while the simulator was made", SET_ASIDE, "all"),
            ("Step time, after `calibrate` on three runs", CALIBRATED, "all"),
            ("Memory", "Memory, reserved", "all"),
            ("Large network transfers, left out likewise", UNSEEN, "from 16 MiB"),
            (
                "Serving throughput, left out likewise",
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
    (band,) = claims_of(validation, "Serving: runs within a band")
    left_out = [(name, name, "all") for name in names if name.endswith("source left out")]
    return (
        errors(validation, left_out)
        + f"\nOf the runs, {percent(band['value'])} lie within a band made without their source.\n"
    )


def collectives(validation: Json) -> str:
    return errors(
        validation,
        [
            ("Mostly on one or two nodes, all sizes", COLLECTIVES, "all sizes"),
            ("The same from 16 MiB", COLLECTIVES, "from 16 MiB"),
            ("On 4 to 128 nodes, from 16 MiB", LARGE, "from 16 MiB"),
            ("Both from 16 MiB, each source left out", UNSEEN, "from 16 MiB"),
        ],
    )


def claims_of(validation: Json, *prefixes: str) -> list[Json]:
    found = [claim for claim in validation["claims"] if claim["name"].startswith(prefixes)]
    if not found:
        sys.exit(f"validate has no claim that starts with any of {prefixes}.")
    return found


def claims(validation: Json) -> str:
    found = claims_of(validation, "Steps inside", "Median half-width", "Called `fits`")
    return table(["claim", "found"], [[claim["name"], percent(claim["value"])] for claim in found])


def mechanisms(validation: Json) -> str:
    # A claim's limits lie a share, or a factor, to each side of its reference.
    def middle(claim: Json) -> float:
        return float(claim["min"] + claim["max"]) / 2

    def geometric_middle(claim: Json) -> float:
        return float((claim["min"] * claim["max"]) ** 0.5)

    def ratios(label: str, prefix: str, reference: Callable[[Json], float]) -> list[str]:
        found = [claim["value"] / reference(claim) for claim in claims_of(validation, prefix)]
        return [label, str(len(found)), f"{min(found):.2f} to {max(found):.2f}"]

    def shares(label: str, *prefixes: str) -> list[str]:
        found = claims_of(validation, *prefixes)
        return [
            label,
            ", ".join(percent(claim["value"]) for claim in found),
            ", ".join(percent(middle(claim)) for claim in found),
        ]

    packets = [
        ratios("`pfc`: the last flow's finish", "pfc, the last flow", middle),
        ratios("`pfc`: a bystander to an incast", "pfc, the victim beside", geometric_middle),
        ratios("`spray`: a permutation", "spray, ", middle),
    ]
    published = [
        shares("Testbed, `pfc`: a victim beside 4 and 6 senders", "pfc, the victim's share"),
        shares("The same under `dcqcn`", "dcqcn, the victim's share"),
        shares("An H100's speed at 300, 400, 500 and 600 W", POWER),
        shares("Goodput of torchft and FT-HSDP, two cases each", ACCOUNTING),
        shares("Utilisation of INTELLECT-1, across three sets of sites", SITES),
    ]
    return "\n".join(
        [
            table(["against packet simulation", "cases", "time over theirs"], packets),
            table(["against published figures", "simulated", "published"], published),
        ]
    )


BLOCKS: dict[str, Callable[[Json], str]] = {
    block.__name__: block for block in (headline, summary, claims, collectives, serving, mechanisms)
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
