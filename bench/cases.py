"""The benchmarks, each with its target. Times are ratios to SimGrid's in the same run."""

import gzip
import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import inf
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, Callable, Iterator

from measure import Cost, count_instructions, measure, measure_once

GOODPUTSIM = "bazel-bin/tools/goodputsim"
COMPOSITION = "bazel-bin/bench/composition/composition"
PEER = "bazel-bin/bench/simgrid"
LLAMA = "bench/scenarios/llama.yaml"
SERVICE = "bench/scenarios/serving.yaml"
FLEET = "bench/scenarios/fleet-easy.yaml"
FLEET_MONTH = "bench/scenarios/fleet-month.yaml"
FLEET_CROWD = "bench/scenarios/fleet-crowd.yaml"


@dataclass(frozen=True)
class Row:
    case: str
    measured: str
    target: str = ""
    met: bool = True


def goodputsim(words: str) -> Cost:
    return measure(GOODPUTSIM, *words.split())


@cache
def simgrid(collective: str) -> Cost:
    return measure(f"{PEER}/collective", collective)


def describe(cost: Cost) -> str:
    return f"{cost.cpu_s:.3g} s, {cost.peak_mb:,.0f} MB"


def in_yardsticks(share: float) -> str:
    if share < 1:
        return f"Y/{1 / share:.3g}"
    return "Y" if share == 1 else f"{share:.3g} Y"


def within(case: str, cost: Cost, share: float, megabytes: int | None = None) -> Row:
    used = cost.cpu_s / simgrid("ring").cpu_s
    target = in_yardsticks(share) + (f", {megabytes:,} MB" if megabytes else "")
    return Row(case, f"{in_yardsticks(used)}: {describe(cost)}", target,
               used <= share and (not megabytes or cost.peak_mb <= megabytes))


def faster(case: str, cost: Cost, peer: Cost, times: int, megabytes: int | None = None) -> Row:
    ratio = peer.cpu_s / cost.cpu_s
    target = f"{times} times" + (f", {megabytes} MB" if megabytes else "")
    return Row(case, f"{ratio:,.0f} times faster: {describe(cost)}", target,
               ratio >= times and (not megabytes or cost.peak_mb <= megabytes))


def collective(words: str) -> Cost:
    return goodputsim(f"collective bench/scenarios/fat-tree.yaml --size 1GiB {words}")


def ring() -> Iterator[Row]:
    peer = simgrid("ring")
    yield Row("SimGrid: ring AllReduce, 1,024 hosts (Y)", describe(peer))
    words = "--op all_reduce --algorithm ring"
    yield faster("Ring AllReduce", collective(words), peer, 400)
    yield faster("Ring AllReduce, `--per-message --no-fold`",
                 collective(f"{words} --per-message --no-fold"), peer, 20)


def all_to_all() -> Iterator[Row]:
    peer = simgrid("all_to_all")
    yield Row("SimGrid: direct AllToAll, 1,024 hosts", describe(peer))
    for routing in ("adaptive", "ecmp"):
        words = f"--op all_to_all --algorithm direct --set cluster.fabric.routing={routing}"
        yield faster(f"Direct AllToAll, {routing}, `--no-fold`", collective(f"{words} --no-fold"),
                     peer, 100, 400)


def hashed_pairs() -> Iterator[Row]:
    words = "--op all_to_all --algorithm direct --set cluster.fabric.routing=ecmp"
    yield within("Direct AllToAll, 10,240 ranks, ECMP",
                 collective(f"{words} --set cluster.nodes=10240"), 1 / 30)


def flows() -> Iterator[Row]:
    permutation, random = (measure_once([f"{PEER}/flows", pattern]).json()
                           for pattern in ("permutation", "random"))
    ratio = permutation["simgrid_cpu_s"] / permutation["cpu_s"]
    yield Row("Permutation of random sizes, 4,096 hosts",
              f"{ratio:,.0f} times faster: {permutation['cpu_s']:.2g} s", "3 times", ratio >= 3)
    difference = max(permutation["largest_difference"], random["largest_difference"])
    yield Row("Largest difference from SimGrid's finish times", f"{100 * difference:.2g}%", "0.1%",
              difference <= 1e-3)


def engine() -> Iterator[Row]:
    repeats = [measure_once([f"{PEER}/timers", "--benchmark_format=json"]).json()["benchmarks"]
               for _ in range(5)]
    own, peer = (1e3 / median(run["cpu_time"] for run in runs) for runs in zip(*repeats))
    yield Row("SimGrid: timers", f"{peer:.2g} million a second")
    yield Row("Engine events", f"{own / peer:.0f} times as many: {own:.0f} million a second",
              "10 times", own >= 10 * peer)


def runs() -> Iterator[Row]:
    for case, words, share, megabytes in (
        ("`llama3-405b-16k`, 200 replications", "llama3-405b-16k --replications 200", 1 / 15, 300),
        ("The same, 10,000 replications", "llama3-405b-16k --replications 10000", 1 / 30, None),
        ("`llama3-405b-16k-degraded`, 200 replications",
         "llama3-405b-16k-degraded --replications 200", 1 / 20, None),
    ):
        yield within(case, goodputsim(f"run {words}"), share, megabytes)
    error = measure_once([COMPOSITION, "llama3-405b-16k-degraded", "40"]).json()["largest_error"]
    yield Row("Its composed step times against direct simulation, 40 states",
              f"within {100 * error:.2g}%", "1%", error <= 0.01)


@cache
def llama(ranks: int, words: str = "") -> Cost:
    return goodputsim(f"run {LLAMA} --set cluster.nodes={ranks // 8} {words}")


def scale() -> Iterator[Row]:
    yield within("Llama 3 405B, 131,072 ranks", llama(131_072), 1 / 8, 600)
    yield within("Llama 3 405B, 1,048,576 ranks", llama(1_048_576), 1 / 30, 300)
    for case, small, words in (("folded", 102_400, ""), ("`--no-fold`", 10_240, "--no-fold")):
        one, ten = llama(small, words), llama(10 * small, words)
        time, memory = ten.cpu_s / one.cpu_s, ten.peak_mb / one.peak_mb
        yield Row(f"From {small:,} to {10 * small:,} ranks, {case}",
                  f"{time:.1f} times the time, {memory:.1f} times the memory", "12 times",
                  max(time, memory) <= 12)


def fabrics() -> Iterator[Row]:
    """From 10,240 to 102,400 ranks. A torus is allowed its longer paths, the cube root of ten."""
    kinds = ("single_switch", "fat_tree", "rail_optimized", "rail_only", "dragonfly", "torus")
    for kind, routing, jitter in product(kinds, ("adaptive", "ecmp"), ("0", "2%")):
        commands = [[GOODPUTSIM, "run", LLAMA, *(word for setting in (
            f"cluster.nodes={nodes}", f"cluster.fabric.kind={kind}",
            f"cluster.fabric.routing={routing}", f"conditions.jitter={jitter}",
            "conditions.sampled_steps=2", "job.parallelism.virtual_stages=1",
        ) for word in ("--set", setting))] for nodes in (1280, 12_800)]
        one, ten = map(measure_once, commands)
        most = 12 * (10 ** (1 / 3) if kind == "torus" else 1)
        work, memory = ten.cpu_s / one.cpu_s, ten.peak_mb / one.peak_mb
        measured = f"{work:.1f} times the time"
        if work > most:
            work = count_instructions(*commands[1]) / count_instructions(*commands[0])
            measured += f", {work:.1f} times the instructions"
        yield Row(f"Ten times the ranks: {kind}, {routing}, jitter {jitter}",
                  f"{measured}, {memory:.1f} times the memory", f"{most:.3g} times",
                  max(work, memory) <= most)


def imperfect() -> Iterator[Row]:
    for case, name, share, megabytes in (
        ("16,384 ranks, one straggler", "straggler", 1 / 10, 400),
        ("16,384 ranks, one dead switch", "dead-switch", 1 / 10, 400),
        ("`llama3-405b-16k`, 2% jitter", "jitter", 1 / 20, None),
        ("The same with ECMP and 7:1", "jitter-ecmp", 1 / 6, 300),
        ("DeepSeek-V3, 2,048 ranks, uneven experts, ECMP", "experts", 1, 1000),
    ):
        yield within(case, goodputsim(f"run bench/scenarios/{name}.yaml"), share, megabytes)
    for case, name in (("Context 16", "jitter-context"), ("Expert 64", "jitter-experts")):
        words = f"run bench/scenarios/{name}.yaml"
        plain = measure_once([GOODPUTSIM, *words.split(), "--no-fold"])
        yield faster(f"{case}, 2% jitter, against `--no-fold`", goodputsim(words), plain, 10)
    yield on_two_threads("Context 16, 2% jitter", "run bench/scenarios/jitter-context.yaml", 1.6)


def on_two_threads(case: str, words: str, times: float) -> Row:
    one, two = (goodputsim(f"{words} --threads {threads}") for threads in (1, 2))
    return Row(f"{case}, on two threads", f"{one.wall_s / two.wall_s:.2f} times as fast",
               f"{times} times, the same bytes",
               one.wall_s >= times * two.wall_s and one.output == two.output)


def congestion() -> Iterator[Row]:
    yield within("`llama3-405b-16k`, ECMP and `pfc`",
                 goodputsim("run llama3-405b-16k --set cluster.fabric.routing=ecmp "
                            "--set cluster.fabric.congestion=pfc"), 1 / 2)
    for routing in ("adaptive", "ecmp"):
        yield within(f"AllToAll, 1,024 ranks, {routing} and `dcqcn`",
                     collective(f"--op all_to_all --set cluster.fabric.routing={routing} "
                                "--set cluster.fabric.congestion=dcqcn"), 1 / 2)


def plans() -> Iterator[Row]:
    for scenario, share in (("llama3-405b-16k", 1 / 8), ("deepseek-v3-2k", 1),
                            ("bench/scenarios/trillion-moe.yaml", 1),
                            ("bench/scenarios/small-moe.yaml", 1)):
        yield within(f"`plan {scenario}`", goodputsim(f"plan {scenario}"), share, 2000)


def sweeps() -> Iterator[Row]:
    words = "sweep bench/scenarios/layouts.yaml --csv"
    yield within("A sweep of 1,000 layouts on 1,024 ranks", goodputsim(f"{words} --threads 1"), 2)
    yield on_two_threads("The same", words, 1.7)
    few, many = (measure_once([GOODPUTSIM, "sweep", "bench/scenarios/measured-step.yaml", "--csv",
                               "--vary", f"seed=1..{points}:1"]) for points in (1000, 10_000))
    yield Row("From 1,000 to 10,000 points, `--csv`", f"{few.peak_mb:.0f} to {many.peak_mb:.0f} MB",
              "A fifth more", many.peak_mb <= 1.2 * few.peak_mb)


def decisions() -> Iterator[Row]:
    for case, words in (
        ("NVL72 against eight-way nodes", "compare trillion-moe-nvl72 trillion-moe-nodes"),
        ("Recovery by replica against restart", "run replica-recovery-100k"),
        ("Five power limits on one site",
         "sweep site-power --vary cluster.power_limit=300W..700W:100W"),
    ):
        yield within(case, goodputsim(words), 1 / 4)


def largest_difference(one: Any, other: Any) -> float:
    """Between the numbers of two results, as a share. Infinite if they differ in anything else."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return max((largest_difference(one[key], other[key]) for key in one), default=0)
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return max(map(largest_difference, one, other), default=0)
    if isinstance(one, (int, float)) and isinstance(other, (int, float)):
        # Below a millisecond lies the rounding of sums over hours.
        return abs(one - other) / max(abs(one), abs(other), 1e-3)
    return 0 if one == other else inf


def serving() -> Iterator[Row]:
    probe = measure_once([GOODPUTSIM, "run", SERVICE, "--json"]).json()
    rate = 0.7 * probe["serving"]["capacity_requests_per_s"]
    loaded = f"{SERVICE} --json --set serving.load.rate={rate:.4g}/s"

    def requests(count: int, words: str = "") -> Cost:
        return goodputsim(f"run {loaded} --set serving.load.requests={count} {words}")

    million, ten = requests(1_000_000), requests(10_000_000)
    yield within("A million requests on eight replicas of Llama 3 70B, at 70% load", million,
                 1 / 4, 500)
    ratio = ten.cpu_s / million.cpu_s
    yield Row("Ten times the requests", f"{ratio:.1f} times the time: {describe(ten)}", "12 times",
              ratio <= 12)
    # The lighter the load, the more steps pass before a batch changes.
    for case, count, words in (("70%", 1_000_000, ""),
                               ("2%", 100_000, f"--set serving.load.rate={rate / 35:.4g}/s")):
        quick, plain = (requests(count, f"{words} {flag}") for flag in ("", "--no-fold"))
        results = [cost.json()["serving"] for cost in (quick, plain)]
        # The KV cache's use is interpolated between events, and so depends on their number.
        used = [result["kv"].pop("mean_used_fraction") for result in results]
        difference = largest_difference(results[0], results[1])
        of_use = abs(used[0] / used[1] - 1)
        yield Row(f"Decode steps at once against `--no-fold`, at {case} load",
                  f"{plain.cpu_s / quick.cpu_s:.1f} times as fast; within {difference:.1g}, "
                  f"the mean use of KV within {of_use:.1g}",
                  "One part in a million; in a thousand", difference <= 1e-6 and of_use <= 1e-3)
    yield within("`plan` for that load on 64 accelerators", goodputsim(f"plan {loaded}"), 1 / 2)


def with_more_jobs(scenario: str, times: int) -> str:
    """The scenario with each of its streams so many times as long."""
    counts = re.findall(r"count: (\d+)", Path(scenario).read_text(encoding="utf-8"))
    return " ".join([scenario, *(f"--set jobs[{entry}].arrivals.count={int(count) * times}"
                                 for entry, count in enumerate(counts))])


def shared_cluster() -> Iterator[Row]:
    for case, scenario, share, megabytes in (
        ("100,000 jobs on 2,048 nodes at 85% load, under EASY", FLEET, 1 / 10, 500),
        ("A month of 200 training jobs on 16,384 accelerators", FLEET_MONTH, 1, None),
    ):
        one, ten = (goodputsim(f"run {with_more_jobs(scenario, times)}") for times in (1, 10))
        yield within(case, one, share, megabytes)
        yield within("The same with `--json`", goodputsim(f"run {scenario} --json"), share,
                     megabytes)
        ratio = ten.cpu_s / one.cpu_s
        yield Row("Ten times the jobs", f"{ratio:.1f} times the time: {describe(ten)}", "12 times",
                  ratio <= 12)
    crowd = f"run {FLEET_CROWD} --json"
    quick, plain = (measure_once([GOODPUTSIM, *f"{crowd} {flag}".split()]).json()["fleet"]["jobs"]
                    for flag in ("", "--no-fold"))
    error = max(abs(one["step_time_s"] / other["step_time_s"] - 1)
                for one, other in zip(quick, plain))
    worst = max(job["step_time_s"] / job["step_time_alone_s"] for job in plain)
    yield Row("Neighbours against `--no-fold`",
              f"within {error:.2%}, of slowdowns up to {worst - 1:.0%}", "1%", error <= 0.01)


def browser() -> Iterator[Row]:
    """In wall time and on one thread, as a tab has. The first run also compiles the program."""
    with TemporaryDirectory() as site:
        measure_once(["tools/web/build", site])
        size = sum(len(gzip.compress(file.read_bytes(), 6)) for file in Path(site).iterdir())
        yield Row("The site, with gzip", f"{size / 1e6:.2f} MB", "4 MB", size <= 4e6)
        for flags in ("--json", "--json --report report.html"):
            words = f"run llama3-405b-16k {flags}"
            native = goodputsim(f"{words} --threads 1".replace("report.html", f"{site}/r")).wall_s
            for name in ("chromium", "firefox"):
                first, *later = measure_once(
                    ["node", "bench/browser_times.mjs", site, name, *words.split()]).json()
                ratio = median(later) / native
                yield Row(f"`{words}` in {name.title()}",
                          f"{ratio:.1f} times native: {median(later):.3g} s, "
                          f"at first {first:.3g} s", "4 times", ratio <= 4)


GROUPS: dict[str, Callable[[], Iterator[Row]]] = {
    group.__name__: group
    for group in (ring, all_to_all, hashed_pairs, flows, engine, runs, scale, fabrics, imperfect,
                  congestion, plans, sweeps, decisions, serving, shared_cluster, browser)
}
