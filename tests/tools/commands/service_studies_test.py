#!/usr/bin/python3
"""plan, sweep and compare on services, as processes."""

import csv
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

PROGRAM = os.path.abspath(sys.argv.pop(1))
# Evenly spaced requests that keep 2.5 replicas busy.
QUEUE = """
cluster: {accelerator: h100-sxm, nodes: 1}
serving:
  synthetic: {service_time: 0.5 s}
  replicas: 4
  slo: {latency: 1 s}
  load: {rate: 5/s, burstiness: 0}
"""
# 141 GB of weights do not fit on one accelerator.
MODEL = """
cluster: {accelerator: h100-sxm, nodes: 1}
serving:
  model: llama3-70b
  max_batch: 8
  slo: {ttft: 1 min}
  load: {concurrency: 8, input_tokens: 100, output_tokens: 10}
"""
TENSORS = "serving.parallelism.tensor=1,4,8"


class ServiceStudiesTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        pathlib.Path("queue.yaml").write_text(QUEUE)
        pathlib.Path("model.yaml").write_text(MODEL)

    def call(self, words, code=0):
        done = subprocess.run([PROGRAM, *words.split()], capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stderr)
        self.warnings = " ".join(done.stderr.split())
        if code == 0 and "--json" not in words and "--csv" not in words:
            self.assertLessEqual(max(map(len, done.stdout.splitlines())), 100, done.stdout)
        return done.stdout if code == 0 else self.warnings

    def test_the_written_winner_runs_as_its_row(self):
        plan = json.loads(self.call("plan model.yaml --pin tensor=4 --out best.yaml --json"))
        self.assertEqual(plan["pinned"], ["serving.parallelism.tensor"])
        self.assertEqual(plan["candidates"][0]["layout"]["accelerators"], 4)
        self.assertEqual(json.loads(self.call("run best.yaml --json"))["serving"],
                         plan["candidates"][0]["result"]["serving"])

    def test_a_plan_prints_a_table_or_rows(self):
        self.assertIn("on 3 accelerators", self.call("plan queue.yaml --report plan.html"))
        self.assertIn("3 replicas", pathlib.Path("plan.html").read_text())
        self.assertIn("if slow", self.call("plan model.yaml --top 2"))
        row, = csv.DictReader(self.call("plan queue.yaml --csv").splitlines())
        self.assertEqual(row["layout.pool.replicas"], "3")
        self.assertNotIn("summary.step_time_s", row)

    def test_a_trace_is_planned_for_its_bursts(self):
        # Synthetic: four requests at once, every ten seconds. Each replica serves two in time.
        lines = [f"{10 * (i // 4)} s,10,10" for i in range(40)]
        pathlib.Path("t.csv").write_text("\n".join(["time,input_tokens,output_tokens", *lines]))
        plan = self.call("plan queue.yaml --set serving.load.burstiness=null --set "
                         "serving.load.trace=t.csv --set serving.slo.latency=1.2s")
        self.assertIn("on 2 accelerators", plan)

    def test_what_does_not_apply_is_refused(self):
        for words in ("--deadline 1d", "--max-power 1MW", "--max-price 1M", "--replications 5",
                      "--objective time", "--pin schedule"):
            self.assertIn(words.split()[0], self.call(f"plan queue.yaml {words}", code=2))
        self.assertIn("failures.trace", self.call("replay queue.yaml synthetic-year", code=2))
        self.assertIn("is a service", self.call("compare queue.yaml gpt3-175b-1k", code=2))

    def test_a_plan_without_a_winner_writes_nothing(self):
        error = self.call("plan queue.yaml --set serving.load.rate=21/s --out best.yaml", code=2)
        self.assertIn("queue.yaml:6: serving.slo", error)
        self.assertIn("It would take 11 accelerators", error)
        self.assertFalse(os.path.exists("best.yaml"))

    def test_a_point_that_falls_short_is_not_best(self):
        words = "sweep queue.yaml --vary serving.replicas=2,3,4 --objective hourly_cost"
        rows = list(csv.DictReader(self.call(f"{words} --csv").splitlines()))
        self.assertEqual([(row["shortfall"], row["best"]) for row in rows],
                         [("unstable", "false"), ("", "true"), ("", "false")])
        table = self.call(f"{words} --set serving.slo.latency=0.1s")
        self.assertIn("No best", table)
        self.assertIn("misses limits", table)
        self.assertIn("None is best", self.warnings)

    def test_a_sweep_resumes_and_marks_what_does_not_fit(self):
        whole = self.call(f"sweep model.yaml --vary {TENSORS}")
        self.assertIn("does not fit", whole)
        self.call(f"sweep model.yaml --vary {TENSORS} --shard 2/2 --out points")
        self.assertEqual(self.call("sweep points --report sweep.html"), whole)
        self.assertIn("1 of 3 points were read", self.warnings)

    def test_compare_marks_what_does_not_fit_or_falls_short(self):
        designs = json.loads(self.call(f"compare model.yaml --vary {TENSORS} --json"))["designs"]
        self.assertEqual([design["summary"]["fits"] for design in designs], [False, True, True])
        self.assertIn("does not fit", designs[0]["verdict"])
        table = self.call("compare queue.yaml --vary serving.replicas=2,3")
        self.assertIn("Best by unit cost: replicas=3", table)
        self.assertIn("It is unstable: it holds 4.00 requests a second, and 5.00 come", table)
        self.assertNotIn("step time", table)

    def test_compare_plans_each_design(self):
        words = "compare queue.yaml --vary serving.load.rate=5/s,9/s --plan --json"
        designs = json.loads(self.call(words))["designs"]
        self.assertEqual([design["service_layout"]["accelerators"] for design in designs], [3, 5])


if __name__ == "__main__":
    unittest.main()
