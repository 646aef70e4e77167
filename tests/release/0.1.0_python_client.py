#!/usr/bin/python3
"""A program written against the Python package of release 0.1.0. It is never edited.

It uses every public name and every argument. If it fails, mend the package. No answer here
depends on a fitted constant.
"""

import os
import pathlib
import sys
import tempfile
import unittest
import warnings

os.environ["GOODPUTSIM"] = os.path.abspath(sys.argv.pop(1))
sys.path.insert(0, "tools/python")
sys.dont_write_bytecode = True
import goodputsim  # noqa: E402

# On p stages, m microbatches take (m + p - 1) x 30 ms.
PIPELINE = {
    "cluster": {
        "accelerator": "h100-sxm",
        "nodes": 1,
        "accelerators_per_node": 4,
        "scale_up": {"bandwidth": "100 GB/s", "latency": "0 s"},
        "collective_library": "ideal",
    },
    "job": {
        "synthetic": {"forward": "10 ms", "backward": "20 ms"},
        "parallelism": {"pipeline": 4},
        "microbatches": 5,
    },
}
# 3,000 s of work and two saves of 100 s make 3,200 s. A crash at 1,500 s loses the 400 s since the
# first save, and 60 s to restart: 3,660 s.
MEASURED = {
    "cluster": {"accelerator": "h100-sxm", "nodes": 4},
    "job": {"step_time": "10 s", "steps": 300},
    "checkpoint": {"interval": "1000 s", "write_time": "100 s"},
    "recovery": {"extends": "instant", "restart": "1 min"},
}


def wall_time_s(result):
    return result["run"]["wall_time_s"]["mean"]


class PythonTest(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("ignore", goodputsim.GoodputsimWarning)
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def test_the_names(self):
        exported = {}
        exec("from goodputsim import *", exported)
        functions = {"collective", "flatten", "plan", "replay", "run", "sweep"}
        classes = {"BadInputError", "GoodputsimError", "GoodputsimWarning"}
        self.assertLessEqual(functions | classes, exported.keys())
        for annotation in ["Path", "Row", "Scenario", "Settings"]:
            self.assertTrue(hasattr(goodputsim, annotation), annotation)

    def test_flatten(self):
        nested = {"a": {"b": {"c": 1}, "d": [2]}, "e": 3}
        self.assertEqual(goodputsim.flatten(nested), {"a.b.c": 1, "a.d": [2], "e": 3})
        self.assertEqual(goodputsim.flatten({"a": 1}, "x."), {"x.a": 1})
        self.assertEqual(goodputsim.flatten(data={"a": 1}, prefix="x."), {"x.a": 1})

    def test_run_takes_a_dict_a_path_or_an_example(self):
        self.assertAlmostEqual(goodputsim.run(PIPELINE)["step"]["time_s"], 0.24)
        file = self.write("design.yaml", str(MEASURED))
        self.assertAlmostEqual(wall_time_s(goodputsim.run(file)), 3200)
        self.assertAlmostEqual(wall_time_s(goodputsim.run(str(file))), 3200)
        self.assertAlmostEqual(goodputsim.run("lesson-bubble")["step"]["time_s"], 0.33, places=4)

    def test_run_takes_settings_and_flags(self):
        result = goodputsim.run(
            scenario=PIPELINE,
            set={"job.microbatches": 7, "job.synthetic": {"forward": "20 ms"}},
            seed=7,
            replications=3,
            no_fold=True,
            levers=False,
            threads=None,
            report=self.folder / "page.html",
        )
        self.assertAlmostEqual(result["step"]["time_s"], 10 * 0.04)
        self.assertEqual((result["seed"], result["scenario"]["replications"]), (7, 3))
        self.assertTrue((self.folder / "page.html").exists())

    def test_replay_takes_rows_a_path_or_the_scenarios_trace(self):
        rows = [{"time": "1500 s", "node": 3, "duration": float("nan")}]
        file = self.write("faults.csv", "time,node\n1500 s,3\n")
        for trace in [rows, iter(rows), file, str(file)]:
            self.assertAlmostEqual(wall_time_s(goodputsim.replay(MEASURED, trace)), 3660)
        named = goodputsim.replay(MEASURED, set={"failures.trace": file})
        self.assertAlmostEqual(wall_time_s(named), 3660)
        with self.assertRaises(TypeError):
            goodputsim.replay(MEASURED, ["1500 s"])

    def test_replay_takes_settings_and_flags(self):
        result = goodputsim.replay(
            scenario=MEASURED,
            trace=[{"time": "1500 s", "node": 3}],
            set={"recovery.restart": "2 min"},
            from_="100 s",
            policy=["500s", "750s"],
        )
        # The crash comes 100 s sooner, and the restart takes 60 s longer.
        self.assertAlmostEqual(wall_time_s(result), 3660 - 100 + 60)
        names = [policy["name"] for policy in result["run"]["policies"]]
        self.assertEqual(names[-2:], ["500s", "750s"])

    def test_collective(self):
        for size, sizes in [
            ("1GB", [1e9]),
            (1e9, [1e9]),
            ("1GB..4GB", [1e9, 2e9, 4e9]),
            ([10**9, "3GB"], [1e9, 3e9]),
        ]:
            rows = goodputsim.collective(PIPELINE, "all_reduce", size)
            self.assertEqual([row["size_bytes"] for row in rows], sizes)
        (row,) = goodputsim.collective(
            scenario=PIPELINE,
            op="all_reduce",
            size="1GB",
            set={"cluster.scale_up.bandwidth": "50 GB/s"},
            algorithm="ring",
        )
        self.assertAlmostEqual(row["time_s"], 2 * 3 / 4 * 1e9 / 50e9)

    def test_sweep(self):
        for values in [[1, 2], range(1, 3), "1..2"]:
            rows = goodputsim.sweep(PIPELINE, {"job.microbatches": values})
            self.assertEqual([row["job.microbatches"] for row in rows], [1, 2])
            self.assertEqual([round(row["step.time_s"], 7) for row in rows], [0.12, 0.15])
        possible, impossible = goodputsim.sweep(
            scenario=PIPELINE,
            vary={"job.parallelism.pipeline": [4, 8], "name": ["a, b", "c"]},
            set={"job.microbatches": 7},
            paired=True,
            out=self.folder / "points",
        )
        self.assertEqual((possible["scenario"]["name"], possible["best"]), ("a, b", True))
        self.assertAlmostEqual(goodputsim.run(possible["scenario"])["step"]["time_s"], 0.3)
        self.assertIn("pipeline", impossible["error"])
        self.assertEqual(goodputsim.sweep(self.folder / "points"), [possible, impossible])

    def test_plan(self):
        model = {"layers": 2, "hidden": 256, "heads": 2, "vocab": 1000}
        job = {"model": model, "sequence_length": 128, "global_batch": 8}
        design = {"cluster": PIPELINE["cluster"], "job": job}
        rows = goodputsim.plan(scenario=design, set={"job.steps": 100}, top=2, pin=["tensor=2"])
        first, second = rows
        self.assertLessEqual(first["step.time_s"], second["step.time_s"])
        self.assertEqual(first["scenario"]["job"]["steps"], 100)
        self.assertEqual(first["scenario"]["job"]["parallelism"]["tensor"], 2)
        self.assertEqual(goodputsim.run(first["scenario"])["step"]["time_s"], first["step.time_s"])

    def test_bad_input(self):
        with self.assertRaisesRegex(goodputsim.BadInputError, "cluster.nic.bandwidth") as caught:
            goodputsim.run(PIPELINE, set={"cluster.nic.bandwidth": 400})
        self.assertIsInstance(caught.exception, goodputsim.GoodputsimError)
        self.assertIsInstance(caught.exception, ValueError)

    def test_any_other_failure(self):
        with self.assertRaises(goodputsim.GoodputsimError) as caught:
            goodputsim.run(PIPELINE, report="/dev/full")
        self.assertIsInstance(caught.exception, RuntimeError)
        self.assertNotIsInstance(caught.exception, goodputsim.BadInputError)

    def test_warnings(self):
        with self.assertWarns(goodputsim.GoodputsimWarning) as caught:
            goodputsim.run(PIPELINE, set={"job.parallelism": {"pipeline": 2, "data": 1}})
        self.assertIsInstance(caught.warning, UserWarning)


if __name__ == "__main__":
    unittest.main()
