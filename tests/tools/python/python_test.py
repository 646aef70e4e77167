#!/usr/bin/python3
"""The Python package, against the real program."""

import os
import pathlib
import subprocess
import sys
import tempfile
import unittest
import warnings

os.environ["GOODPUTSIM"] = os.path.abspath(sys.argv.pop(1))
sys.path.insert(0, "tools/python")
sys.dont_write_bytecode = True
import goodputsim  # noqa: E402

CLUSTER = {"accelerator": "h100-sxm", "nodes": 1, "collective_library": "ideal"}
PIPELINE = {
    "cluster": CLUSTER,
    "job": {"synthetic": {"forward": "10 ms", "backward": "20 ms"}, "microbatches": 4},
}


class PythonTest(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("ignore", goodputsim.GoodputsimWarning)

    def test_run_takes_settings_and_flags(self):
        result = goodputsim.run(PIPELINE, set={"job.microbatches": 10}, seed=7, no_fold=True)
        self.assertAlmostEqual(goodputsim.flatten(result)["step.time_s"], 0.3, places=4)
        self.assertEqual(result["seed"], 7)

    def test_a_service_is_swept_and_planned(self):
        # Five evenly spaced requests a second, of half a second each, keep 2.5 replicas busy.
        service = {"cluster": CLUSTER, "serving": {
            "synthetic": {"service_time": "0.5 s"}, "slo": {"latency": "1 s"},
            "load": {"rate": "5/s", "burstiness": 0}}}
        rows = goodputsim.sweep(service, {"serving.replicas": [2, 3, 4]})
        self.assertEqual([row["summary.shortfall"] for row in rows], ["unstable", "", ""])
        self.assertEqual([row["best"] for row in rows], [False, True, False])
        self.assertNotIn("summary.step_time_s", rows[0])
        winner = goodputsim.plan(service)[0]
        self.assertEqual(winner["layout.pool.replicas"], 3)
        self.assertEqual(goodputsim.run(winner["scenario"])["serving"]["dollars_per_hour"],
                         winner["serving.dollars_per_hour"])

    def test_an_error_has_the_commands_message(self):
        words = [os.environ["GOODPUTSIM"], "run", "llama3-405b-16k", "--set", "cluster.nods=1"]
        with self.assertRaises(goodputsim.BadInputError) as caught:
            goodputsim.run("llama3-405b-16k", set={"cluster.nods": 1})
        printed = subprocess.run(words, capture_output=True, text=True).stderr
        self.assertEqual(str(caught.exception), printed.strip())

    def test_warnings_become_pythons(self):
        with self.assertWarns(goodputsim.GoodputsimWarning):
            goodputsim.run(PIPELINE, set={"job.parallelism.data": 2})

    def test_collective_gives_a_row_for_each_size(self):
        rows = goodputsim.collective({"cluster": CLUSTER}, "all_reduce", [1e6, "1GiB"])
        self.assertEqual([row["size_bytes"] for row in rows], [10**6, 2**30])

    def test_replay_takes_a_path(self):
        scenario = {"cluster": CLUSTER, "job": {"step_time": "10 s", "steps": 1000}}
        with tempfile.TemporaryDirectory() as folder:
            trace = pathlib.Path(folder, "a trace.csv")
            trace.write_text("time_s,node\n500,0\n2000,0\n")
            result = goodputsim.replay(scenario, trace, set={"checkpoint.write_time": "1 s"})
        self.assertEqual(result["run"]["interruptions"]["mean"], 2)

    def test_replay_takes_rows(self):
        scenario = {"cluster": CLUSTER, "job": {"step_time": "10 s", "steps": 1000}}
        rows = [{"time_s": 500, "node": 0, "duration_s": float("nan")}, {"node": 0, "time_s": 900}]
        result = goodputsim.replay(scenario, rows, set={"checkpoint.write_time": "1 s"})
        self.assertEqual(result["run"]["interruptions"]["mean"], 2)

    def test_a_shared_cluster_runs_sweeps_and_replays(self):
        jobs = [{"submit": "0 s", "runtime": "1 h", "nodes": 1}] * 2
        scenario = {"cluster": CLUSTER, "jobs": jobs}
        self.assertEqual([job["wait_s"] for job in goodputsim.run(scenario)["fleet"]["jobs"]],
                         [0, 3600])
        rows = goodputsim.sweep(scenario, {"cluster.nodes": [1, 2]})
        self.assertEqual([row["fleet.wait_s.mean"] for row in rows], [1800, 0])
        self.assertEqual(goodputsim.run(rows[1]["scenario"])["fleet"]["makespan_s"], 3600)
        result = goodputsim.replay({"cluster": CLUSTER}, [{"time_s": 500, "node": 0}], jobs=jobs)
        self.assertEqual((result["fleet"]["job_count"], result["fleet"]["failures"]), (2, 1))

    def test_a_comma_does_not_split_a_varied_value(self):
        rows = goodputsim.sweep(PIPELINE, {"name": ["small, old", "new"]})
        self.assertEqual([row["scenario"]["name"] for row in rows], ["small, old", "new"])

    def test_sweep_gives_flat_rows(self):
        rows = goodputsim.sweep(PIPELINE, {"job.microbatches": range(1, 3)})
        self.assertEqual([int(row["job.microbatches"]) for row in rows], [1, 2])
        self.assertEqual([round(row["step.time_s"], 3) for row in rows], [0.03, 0.06])

    def test_a_plans_scenario_runs_again(self):
        model = {"layers": 2, "hidden": 256, "heads": 2, "vocab": 1000}
        job = {"model": model, "sequence_length": 128, "global_batch": 8, "steps": 100}
        best = goodputsim.plan({"cluster": CLUSTER, "job": job})[0]
        self.assertEqual(goodputsim.run(best["scenario"])["step"]["time_s"], best["step.time_s"])


if __name__ == "__main__":
    unittest.main()
