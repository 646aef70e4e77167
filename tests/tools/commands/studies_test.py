#!/usr/bin/python3
"""The commands for studies and traces as processes: their output, refusals, and being killed."""

import json
import os
import pathlib
import signal
import subprocess
import sys
import tempfile
import time
import unittest

PROGRAM = os.path.abspath(sys.argv.pop(1))
DESIGN = """
replications: 5
cluster: {accelerator: h100-sxm, nodes: 2, accelerators_per_node: 2}
job:
  model: {layers: 2, hidden: 1024, heads: 2, vocab: 1024}
  sequence_length: 256
  global_batch: 4
  steps: 100k
failures: {sources: [{mttf: 1 h}]}
"""
SWEEP = ["sweep", "design.yaml", "--vary", "job.parallelism.tensor=1,2,3", "--vary", "seed=1,2"]
# 3,000 s of work, saved every 1,000 s in 100 s, and 60 s to recover.
MEASURED_JOB = """
cluster: {accelerator: h100-sxm, nodes: 4}
job: {step_time: 10 s, steps: 300}
checkpoint: {interval: 1000 s, write_time: 100 s}
recovery: {extends: instant, restart: 1 min}
"""


class InScratchFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        pathlib.Path("design.yaml").write_text(DESIGN)

    def call(self, *words, code=0, **options):
        done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, **options)
        self.assertEqual(done.returncode, code, done.stderr)
        self.warnings = done.stderr
        return done.stdout if code == 0 else done.stderr

    def assert_fits_the_terminal(self, text):
        self.assertLessEqual(max(map(len, text.splitlines())), 100, text)


class StudiesTest(InScratchFolder):
    def test_a_killed_sweep_resumes_with_nothing_lost(self):
        sweep = ["sweep", "design.yaml", "--vary=seed=1..40:1", "--replications=500", "--json"]
        points = pathlib.Path("out/points")
        process = subprocess.Popen(
            [PROGRAM, *sweep, "--out", "out", "--threads", "1"], stdout=subprocess.DEVNULL
        )
        while len(list(points.glob("*.json"))) < 3 and process.poll() is None:
            time.sleep(0.001)
        process.kill()
        process.wait()
        kept = {path: path.stat().st_ino for path in points.glob("*.json")}
        self.assertGreaterEqual(len(kept), 3)
        self.assertEqual(self.call(*sweep, "--out", "out"), self.call(*sweep))
        self.assertEqual({path: path.stat().st_ino for path in kept}, kept)

    def test_ctrl_c_leaves_only_whole_points(self):
        points = pathlib.Path("out/points")
        for _ in range(5):
            enough = len(list(points.glob("*.json"))) + 8
            process = subprocess.Popen(
                [PROGRAM, "sweep", "design.yaml", "--vary=cost.pue=1..2:0.001", "--out=out",
                 "--threads=8"],
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            while len(list(points.glob("*.json"))) < enough and process.poll() is None:
                time.sleep(0.001)
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
        for path in points.iterdir():
            self.assertRegex(path.name, r"^\d{6}\.json$")
            self.assertIn("result", json.loads(path.read_text()))

    def test_parts_merge_into_rows_that_equal_single_runs(self):
        for part in "12":
            self.call(*SWEEP, "--shard", part + "/2", "--out", part)
        merged = self.call("sweep", "1", "--merge", "2", "--json")
        self.assertEqual(merged, self.call(*SWEEP, "--json", "--threads", "3"))
        rows = json.loads(merged)["rows"]
        self.assertEqual(rows[3]["settings"], {"job.parallelism.tensor": 2, "seed": 2})
        single = self.call(
            "run", "design.yaml", "--set", "job.parallelism.tensor=2", "--seed", "2", "--json"
        )
        self.assertEqual(rows[3]["result"], json.loads(single))
        self.assertIn("heads", rows[4]["error"])

    def test_the_winner_of_a_plan_is_a_scenario(self):
        plan = json.loads(self.call("plan", "design.yaml", "--out", "best.yaml", "--json"))
        single = json.loads(self.call("run", "best.yaml", "--json"))
        self.assertEqual(single, plan["candidates"][0]["result"])

    def test_a_plan_with_no_time_still_gives_a_layout_and_its_gap(self):
        words = ["plan", "design.yaml", "--time-limit", "1ns", "--out", "best.yaml"]
        plan = json.loads(self.call(*words, "--json"))
        self.assertEqual(plan["search"]["stopped_by"], "time_limit")
        self.assertGreater(plan["search"]["left"], 0)
        self.assertIn("gap_fraction", plan["search"])
        self.assertIn("Raise --time-limit", " ".join(self.warnings.split()))
        single = json.loads(self.call("run", "best.yaml", "--json"))
        self.assertEqual(single, plan["candidates"][0]["result"])
        self.assertIn("above 0", self.call("plan", "design.yaml", "--time-limit", "0s", code=2))

    def test_ctrl_c_ends_a_plan_with_its_best_layout_so_far(self):
        reader, terminal = os.openpty()
        self.addCleanup(os.close, reader)
        process = subprocess.Popen(
            [PROGRAM, "plan", "design.yaml", "--json", "--threads=1", "--top=100",
             "--replications=100000"],
            stdout=subprocess.PIPE,
            stderr=terminal,
            env={**os.environ, "TERM": "xterm"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(terminal)
        shown = b""
        while b"Best so far" not in shown:
            shown += os.read(reader, 1024)
        process.send_signal(signal.SIGINT)
        plan = json.loads(process.communicate()[0])
        self.assertEqual(process.returncode, 0)
        self.assertEqual(plan["search"]["stopped_by"], "interrupt")
        self.assertTrue(plan["candidates"][0]["summary"]["fits"])

    def test_text_leads_with_the_answer_and_fits_the_terminal(self):
        for words, answer in [
            (SWEEP, "Best of 6 points by time"),
            (["plan", "design.yaml", "--pin", "tensor=2"], "Best layout by time"),
            (["plan", "design.yaml", "--max-power", "5kW"], "Fastest size within 5.00 kW"),
            (["plan", "design.yaml", "--deadline", "1d"], "Fewest nodes to finish in 24.0 h: 1"),
            (["compare", "design.yaml", "--vary", "job.recompute=full,none"], "Best by time: none"),
        ]:
            text = self.call(*words)
            self.assertTrue(text.startswith(answer), text)
            self.assert_fits_the_terminal(text)

    def test_a_sweep_ranks_by_the_bubble(self):
        words = "sweep lesson-bubble --vary job.microbatches=1,9 --objective bubble".split()
        # 3 / (3 + 9), where a step of one microbatch is the shortest.
        self.assertIn("by bubble: 25.0%, with job.microbatches=9", self.call(*words))

    def test_a_collective_is_timed_on_each_number_of_ranks(self):
        words = "collective lesson-ring-tree --op all_reduce --size 1GB --algorithm ring".split()
        result = json.loads(self.call(*words, "--ranks", "16,2..8", "--json"))
        for ranks, one in zip([16, 2, 4, 8], [result, *result["other_ranks"]], strict=True):
            self.assertEqual(one["ranks"], ranks)
            ring_s = 2 * (ranks - 1) * (2.3e-6 + 1e9 / ranks / 50e9)
            self.assertAlmostEqual(one["points"][0]["time_s"], ring_s, places=8)
        lines = self.call(*words, "--ranks", "2,4", "--csv").split()
        self.assertEqual([line.split(",")[-1] for line in lines], ["ranks", "2", "4"])
        self.assertRegex(self.call(*words, "--ranks", "2,4"), r"\n +4 +ring +30.0 ms")
        self.call(*words, "--ranks", "8..32", code=2)
        self.assertIn("--ranks: 32 ranks do not fit", self.warnings)

    def test_levers_give_what_their_settings_give(self):
        result = json.loads(self.call("run", "design.yaml", "--levers", "--json"))
        lever = result["levers"][0]
        settings = ["--set=" + setting for setting in lever["settings"]]
        improved = json.loads(self.call("run", "design.yaml", *settings, "--json"))
        before, after = (one["run"]["wall_time_s"]["mean"] for one in (result, improved))
        self.assertGreater(lever["saved_s"], 0)
        self.assertAlmostEqual(lever["saved_s"], before - after)
        self.assert_fits_the_terminal(self.call("run", "design.yaml", "--levers"))

    def test_each_command_writes_a_report(self):
        for words in [
            SWEEP,
            ["plan", "design.yaml"],
            ["compare", "design.yaml", "--vary", "seed=1,2"],
            ["replay", "trace-policies"],
        ]:
            page = pathlib.Path(words[0] + ".html")
            self.call(*words, "--report", page)
            self.assertIn(f"<title>goodputsim {words[0]}</title>", page.read_text())

    def test_a_name_is_no_formula_in_csv(self):
        pathlib.Path("=A1").write_text(DESIGN)
        self.assertIn("\n'=A1,", self.call("compare", "design.yaml", "=A1", "--csv"))

    def test_bad_input_exits_with_2_and_a_remedy(self):
        self.call(*SWEEP, "--out", "out")
        for words, remedy in [
            (["sweep", "design.yaml"], "--vary PATH=A,B,C"),
            (["sweep", "design.yaml", "--vary", "seed"], "Write PATH=A,B,C"),
            (["sweep", "design.yaml", "--vary", "job.parallelism.tensor=3"], "every point"),
            (SWEEP + ["--seed", "9", "--out", "out"], "different study"),
            (SWEEP + ["--out", "design.yaml"], "cannot be created"),
            (SWEEP + ["--slurm"], "--out DIR"),
            (SWEEP + ["--shard", "0/2"], "from 1 to N"),
            (SWEEP + ["--pareto", "time,coast"], "Did you mean cost?"),
            (["sweep", "out", "--vary", "seed=3"], "cannot change"),
            (["sweep", "."], "no manifest.json"),
            (["plan", "design.yaml", "--deadline", "30"], "unit"),
            (["plan", "design.yaml", "--pin", "tensor=3"], "Use 2"),
            (["plan", "design.yaml", "--out", "missing/best.yaml"], "does not exist"),
            (["compare", "design.yaml"], "second scenario"),
            (["compare", "design.yaml", "design.yaml", "--pin", "tensor"], "needs --plan"),
        ]:
            self.assertIn(remedy, self.call(*words, code=2), words)

    def test_slurm_needs_sbatch(self):
        message = self.call(*SWEEP, "--out", "out", "--slurm", code=1, env={"PATH": "."})
        self.assertIn("sbatch cannot be started", message)


class TracesTest(InScratchFolder):
    def replay(self, trace, *words, code=0):
        pathlib.Path("job.yaml").write_text(MEASURED_JOB)
        pathlib.Path("trace.csv").write_text(trace)
        return self.call("replay", "job.yaml", "trace.csv", *words, code=code)

    def test_replay_gives_the_hand_worked_time_and_says_that_the_trace_ended(self):
        result = json.loads(self.replay("time,node\n2500 s,1\n", "--json"))
        self.assertEqual(result["run"]["wall_time_s"]["mean"], 3560)
        self.assertIn("outlasts the trace", self.warnings)

    def test_watch_tells_the_story_with_causes_as_plain_text(self):
        text = self.replay("time,node,cause\n2500 s,gpu-7,\x1b[2Jfan\n", "--watch")
        self.assertIn(r"Node gpu-7 crashes (\x1b[2Jfan).", text)
        self.assertIn("falls back to step 200 and loses 5.00 min of work", text)
        self.assertNotIn("\x1b", text)
        self.assert_fits_the_terminal(text)

    def test_watch_tells_of_a_rack_in_few_lines_and_of_no_pace_after_a_crash(self):
        trace = "time,node,slowdown,duration\n100 s,1,2,1 d\n500 s,rack0,,1 h\n"
        text = self.replay(trace, "--watch", "--set=cluster.nodes_per_rack=4")
        self.assertIn("A spare replaces node 0. The same for 3 more.", text)
        self.assertEqual(text.count("The job goes on"), 1)

    def test_policies_stand_side_by_side(self):
        policies = ["--policy=never", "--policy=checkpoint.interval=500s,recovery.restart=0"]
        text = self.replay("time,node\n2500 s,1\n", *policies)
        self.assertRegex(text, "never +92.7 min")
        self.assertRegex(text, "60.0 min +83.3%")
        example = self.call("replay", "trace-policies")
        self.assertIn("asynchronous", example)
        self.assertEqual(self.warnings, "")
        self.assert_fits_the_terminal(example)

    def test_an_error_names_the_row_or_the_flag(self):
        one_fault = "time,node\n1 s,9\n"
        for trace, words, place in [
            (one_fault + "soon,2\n", [], "trace.csv:3:"),
            (one_fault, ["--nodes", "8"], "trace.csv:2:"),
            ("time,node,component\n1 s,leaf99,switch\n", [], "trace.csv:2:"),
            ("time,node\n1 s,1\n", ["--set", "recovery.spare_nodes=1"], "failures.repair"),
            (one_fault, ["--from", "later"], "--from"),
            (one_fault, ["--map", "xid:13"], "--map"),
            (one_fault, ["--policy", "cluster.nodes=8"], "sweep"),
        ]:
            self.assertIn(place, self.replay(trace, *words, code=2))

    def test_fit_leads_with_the_rate_and_ends_with_a_section_to_paste(self):
        text = self.call("fit", "synthetic-year", "--nodes", "512")
        self.assertTrue(text.startswith("784 faults in 365 days: system MTBF 11.2 h"), text)
        self.assertIn("\nfailures:\n  sources:\n", text)
        self.assert_fits_the_terminal(text)


if __name__ == "__main__":
    unittest.main()
