#!/usr/bin/python3
"""A script written against the commands of release 0.1.0. It is never edited.

It uses every flag of every command, and meets each exit code. If it fails, mend the program.
"""

import collections
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile
import unittest

PROGRAM = os.path.abspath(sys.argv.pop(1))
FLAGS = json.loads(pathlib.Path("tests/release/0.1.0/flags.json").read_text())
FILES = {
    "design.yaml": """
replications: 2
cluster: {accelerator: h100-sxm, nodes: 2, accelerators_per_node: 2}
job:
  model: {layers: 2, hidden: 1024, heads: 2, vocab: 1024}
  sequence_length: 256
  global_batch: 4
  steps: 100k
failures: {sources: [{mttf: 1 d}]}
""",
    "faults.log": """
Mar  1 00:00:00 gpu0 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
Mar  1 01:10:00 gpu1 kernel: NVRM: Xid (PCI:0000:3b:00): 13, pid=1, Graphics Exception
Mar  1 04:00:00 gpu0 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
Mar  1 09:30:00 gpu1 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
Mar  1 19:00:00 gpu1 kernel: NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
""",
    "all_reduce.log": """
# size count type redop root time algbw busbw #wrong time algbw busbw #wrong
1048576 262144 float sum -1 100.0 10.49 15.73 0 100.0 10.49 15.73 0
33554432 8388608 float sum -1 700.0 47.93 71.90 0 700.0 47.93 71.90 0
""",
    "pretrain.sh": """
torchrun --nproc_per_node 8 pretrain_gpt.py --num-layers 2 --hidden-size 1024 --seq-length 256 \\
  --num-attention-heads 8 --vocab-size 1024 --micro-batch-size 1 --tensor-model-parallel-size $TP
""",
    "deepspeed.json": '{"bf16": {"enabled": true}, "zero_optimization": {"stage": 1}}',
}
SET = "--set cluster.nic.bandwidth=100Gb/s"
SIMULATE = f"{SET} --seed 3 --threads 1 --no-fold --report page.html"
PERIOD = "--year 2024 --from 2024-03-01 --to 2024-03-02"
SELECT = f"{PERIOD} --nodes 2 --hosts gpu* --map xid:13=crash --repair 1h"
SWEEP = "sweep design.yaml --vary seed=1,2 --vary job.steps=1k,2k --paired"
PLAN = "--pin schedule=1f1b --max-simulations 2"

# Each succeeds, in this order, and writes the files that follow it.
SCRIPT = [
    (f"run design.yaml --json {SIMULATE} --replications 1 --per-message --levers", "page.html"),
    ("run design.yaml --csv --events events.csv --chakra-out job", "events.csv", "job.0.et"),
    ("run design.yaml --trace step.json --trace-ranks 0-1", "step.json"),
    (f"check design.yaml --json {SET}",),
    (f"replay design.yaml faults.log --json {SIMULATE} {SELECT} --replications 1", "page.html"),
    ("replay design.yaml faults.log --csv --repeat --policy 15min --events log.csv", "log.csv"),
    ("replay design.yaml faults.log --watch",),
    (f"collective design.yaml --json {SIMULATE} --op all_reduce --size 1MB..4MB", "page.html"),
    ("collective design.yaml --csv --op all_gather --size 1MB --algorithm ring --ranks 2",),
    ("collective design.yaml --op all_to_all --size 1MB --per-message",),
    (f"topology design.yaml --json {SET} --seed 3 --dot fabric.dot", "fabric.dot"),
    ("topology design.yaml --csv",),
    (f"sweep design.yaml --json {SIMULATE} --vary job.steps=1k,2k --per-message", "page.html"),
    (f"{SWEEP} --replications 1 --shard 1/2 --out one", "one/manifest.json"),
    (f"{SWEEP} --replications 1 --shard 2/2 --out two", "two/manifest.json"),
    ("sweep one --csv --merge two --objective cost --pareto time,energy",),
    # No point is missing, so nothing is submitted.
    ("sweep one --slurm --shards 2 --sbatch=--partition=cpu --sbatch=--time=30",),
    (f"plan design.yaml --json {SIMULATE} {PLAN} --top 1 --out best.yaml", "best.yaml"),
    (f"plan design.yaml {PLAN} --objective energy",),
    (f"plan design.yaml --csv {PLAN} --replications 1 --deadline 1y",),
    (f"plan design.yaml {PLAN} --max-power 5kW --max-price 1M",),
    (f"compare design.yaml best.yaml --json {SIMULATE} --per-message", "page.html"),
    ("compare design.yaml best.yaml --objective cost",),
    (f"compare design.yaml --csv --vary cluster.nodes=1,2 --plan {PLAN} --replications 1",),
    (f"fit faults.log --json {SELECT} --burst-window 1min --out fleet.yaml", "fleet.yaml"),
    ("fit faults.log --csv --nodes 2",),
    (f"calibrate design.yaml all_reduce.log --json {SET} --op all_reduce --ranks 4 --seed 3",),
    ("calibrate design.yaml all_reduce.log --csv --ranks 4 --threads 1 --out at.yaml", "at.yaml"),
    (f"import pretrain.sh --accelerator h200 --nodes 2 --var TP=2 {SET} --out in.yaml", "in.yaml"),
    ("import pretrain.sh --var TP=1 --deepspeed deepspeed.json",),
    ("list --json",),
    ("list --csv",),
    (f"show lesson-bubble --json {SET}",),
    ("schema --json",),
    ("schema --markdown",),
]
# Validation is slow. These get as far as the report's folder, which is missing.
VALIDATIONS = [
    "validate --json --strict --no-fold --threads 1 --report nowhere/page.html",
    "validate --csv --report nowhere/page.html",
]


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        for name, text in FILES.items():
            pathlib.Path(name).write_text(text.lstrip())

    def call(self, line, code=0, stdout=subprocess.PIPE):
        # With this PATH, no sbatch is found.
        done = subprocess.run(
            [PROGRAM, *shlex.split(line)],
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            env={**os.environ, "PATH": os.getcwd()},
        )
        self.assertEqual(done.returncode, code, f"{line}\n{done.stderr}")
        return done

    def test_the_script_uses_every_flag(self):
        used = collections.defaultdict(set)
        for line in [step[0] for step in SCRIPT] + VALIDATIONS:
            used[line.split()[0]].update(re.findall(r"--[a-z-]+", line), ["--help"])
        self.assertEqual(used, {command: set(flags) for command, flags in FLAGS.items()})

    def test_the_script_runs(self):
        for line, *files in SCRIPT:
            with self.subTest(line):
                for name in files:
                    pathlib.Path(name).unlink(missing_ok=True)
                text = self.call(line).stdout
                if "--json" in line:
                    self.assertIsInstance(json.loads(text), dict)
                if "--csv" in line:
                    self.assertRegex(text, r"\A[\w.]+(,[\w.]+)+\n.")
                for name in files:
                    self.assertGreater(os.path.getsize(name), 0)

    def test_validate_takes_its_flags(self):
        for line in VALIDATIONS:
            self.assertIn("nowhere", self.call(line, code=2).stderr)

    def test_help_and_version(self):
        for command in FLAGS:
            self.assertIn(f"goodputsim {command}", self.call(f"{command} --help").stdout)
        self.assertRegex(self.call("--version").stdout, r"\Agoodputsim \d+\.\d+\.\d+")

    def test_bad_input_exits_with_2(self):
        for line, culprit in [
            ("no-such-command", "no-such-command"),
            ("run design.yaml --no-such-flag", "--no-such-flag"),
            ("run no-such-file.yaml", "no-such-file.yaml"),
            ("run design.yaml --set cluster.no_such_key=1", "no_such_key"),
            ("run design.yaml --set cluster.nic.bandwidth=400", "cluster.nic.bandwidth"),
            ("check design.yaml --set job.parallelism.tensor=64", "tensor"),
            ("sweep design.yaml --vary job.parallelism.tensor=32,64", "tensor"),
        ]:
            self.assertIn(culprit, self.call(line, code=2).stderr)

    def test_a_warning_or_one_impossible_point_exits_with_0(self):
        crowded = self.call("run design.yaml --json --set cluster.accelerator.memory=1MB")
        self.assertFalse(json.loads(crowded.stdout)["memory"]["fits"])
        self.assertRegex(crowded.stderr, r"(?m)^warning: ")
        sweep = self.call("sweep design.yaml --json --vary job.parallelism.tensor=1,64")
        rows = json.loads(sweep.stdout)["rows"]
        self.assertEqual(["error" in row for row in rows], [False, True])

    def test_any_other_failure_exits_with_1(self):
        with open("/dev/full", "w") as full_disk:
            self.call("run design.yaml", code=1, stdout=full_disk)


if __name__ == "__main__":
    unittest.main()
