#!/usr/bin/python3
"""Every command on a shared cluster, as processes. All jobs and faults here are synthetic."""

import csv
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

PROGRAM = os.path.abspath(sys.argv.pop(1))
HOUR = 3600
# In order: a runs from 0 to 10 h, b from 10 to 12 and c from 12 to 17. Backfill runs c from 2 to 7.
# Either way they hold 30 + 8 + 5 = 43 node-hours.
THREE = """
cluster: {accelerator: h100-sxm, nodes: 4}
jobs:
  - {name: a, nodes: 3, runtime: 10 h, group: red}
  - {name: b, nodes: 4, runtime: 2 h, submit: 1 h, group: red}
  - {name: c, nodes: 1, runtime: 5 h, submit: 2 h, group: blue}
cost: {rental_price: 1}
"""
# It keeps two nodes busy.
STREAM = """
cluster: {accelerator: h100-sxm, nodes: 4}
jobs:
  - nodes: 1
    arrivals: {rate: 2/h, count: 2000}
    runtime: {mean: 1 h, distribution: exponential}
"""
FILES = {
    "three.yaml": THREE,
    "stream.yaml": STREAM,
    "empty.yaml": "cluster: {accelerator: h100-sxm, nodes: 2}\nrecovery: instant\n",
    "jobs.csv": "name,submit,runtime,nodes\nlong,0 s,10 h,2\n",
    "steps.csv": "nodes,step_time\n4,1 s\n",
    "faults.csv": "time_s,node\n10800,1\n",
}


class FleetCommandsTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        for name, text in FILES.items():
            pathlib.Path(name).write_text(text)

    def call(self, words, *more, code=0):
        done = subprocess.run([PROGRAM, *words.split(), *more], capture_output=True, text=True)
        self.assertEqual(done.returncode, code, done.stderr)
        self.warnings = " ".join(done.stderr.split())
        self.assertNotIn("\x1b", done.stdout)
        return done.stdout if code == 0 else self.warnings

    def view(self, words, *more):
        text = self.call(words, *more)
        self.assertLessEqual(max(map(len, text.splitlines())), 100, text)
        self.assertNotRegex(text, r"\b(nan|inf)\b")
        return " ".join(text.split())

    def data(self, words):
        return json.loads(self.call(words + " --json"))

    def test_the_view_leads_with_the_answer(self):
        text = self.view("run three.yaml")
        self.assertRegex(text, r"^3 jobs on 4 nodes of 8 x \S+, under fifo Wait 6.33 h on average")
        for words in ["66.7% of jobs wait", "63.2% = 63.2% scheduling x 100.0% runtime",
                      "3 of 3 finished in 17.0 h", "useful work 43.0 63.2%", "blue 1 10.0 h",
                      "b 32 9.00 h 12.0 h", "Cost of the run: $544"]:
            self.assertIn(words, text)

    def test_a_stream_has_its_closed_form_and_its_stability(self):
        # With 2 of 4 servers busy, C = 4/23, and the mean wait is half of that in hours.
        text = self.view("run stream.yaml")
        self.assertRegex(text, r"Erlang C, for 4 jobs at a time: a mean wait of 5.22 min .* 17.4%")
        self.assertNotRegex(text, "UNSTABLE|saturation")
        self.assertIn("under fifo UNSTABLE", self.view("run stream.yaml --set cluster.nodes=1"))
        self.assertRegex(self.view("run stream.yaml --set jobs[0].arrivals.rate=3.8/h"),
                         "near saturation.* if jobs came 5% more slowly")

    def test_jobs_that_never_start_are_named(self):
        text = self.view("run three.yaml --set cluster.nodes=3")
        self.assertRegex(text, "2 of 3 finished .* Jobs that are not served b ")
        self.assertIn("no job ran", self.view("run three.yaml --set jobs[*].nodes=5"))

    def test_names_stay_text(self):
        name = "=1+1\x1b]0;</script>" + "x" * 150
        settings = ["--set", f"jobs[0].name={name}", "--set", f"jobs[0].group={name}"]
        self.view("run three.yaml --events e.csv --report r.html", *settings)
        rows = csv.DictReader(pathlib.Path("e.csv").read_text().splitlines())
        self.assertRegex(next(rows)["name"], r"^'=1\+1\\x1b")
        self.assertNotIn("</script>x", pathlib.Path("r.html").read_text())

    def test_data_has_no_story(self):
        plain = self.data("run three.yaml")
        self.assertEqual(self.data("run three.yaml --report r.html --events e.csv"), plain)
        self.assertNotIn("story", plain["fleet"])
        row, = csv.DictReader(self.call("run three.yaml --csv").splitlines())
        self.assertEqual(float(row["fleet.makespan_s"]), 17 * HOUR)

    def test_the_events_are_a_table(self):
        self.call("run three.yaml --events e.csv")
        rows = list(csv.DictReader(pathlib.Path("e.csv").read_text().splitlines()))
        self.assertEqual(
            [(float(row["time_s"]) / HOUR, row["job"], row["nodes"], row["node_count"])
             for row in rows if row["event"] == "start"],
            [(0, "0", "node[0-2]", "3"), (10, "1", "node[0-3]", "4"), (12, "2", "node0", "1")])
        self.assertEqual(len(rows), 9)

    def test_the_seed_decides_and_the_threads_do_not(self):
        one = self.data("run stream.yaml --seed 2 --threads 1")
        self.assertEqual(self.data("run stream.yaml --seed 2 --threads 3"), one)
        self.assertNotEqual(self.data("run stream.yaml")["fleet"]["wait_s"], one["fleet"]["wait_s"])

    def test_what_cannot_serve_it_says_what_can(self):
        for words, advice in [
            ("run three.yaml --levers", "compare or sweep"),
            ("run three.yaml --trace t.json", "--report"),
            ("run three.yaml --chakra-out t", "by itself"),
            ("plan three.yaml", "use sweep"),
            ("calibrate three.yaml steps.csv", "a scenario of its own"),
            ("run three.yaml --set budget.dollars=1M", "`compare` and `sweep`"),
            ("replay three.yaml faults.csv --policy 1h", "compare or sweep"),
            ("replay empty.yaml --jobs jobs.csv", "--set job_trace=FILE"),
            ("replay lesson-bubble faults.csv --jobs jobs.csv", "into `jobs`"),
            ("compare three.yaml stream.yaml --plan", "Remove it"),
            ("compare lesson-bubble three.yaml", "three.yaml is a shared cluster"),
            ("compare three.yaml lesson-queue", "three.yaml is a shared cluster"),
        ]:
            with self.subTest(words):
                self.assertIn(advice, self.call(words, code=2))
        self.assertEqual(sorted(os.listdir()), sorted(FILES))

    def test_the_cluster_can_be_looked_at(self):
        self.assertEqual(self.call("check three.yaml"), "three.yaml is valid.\n")
        self.assertEqual(self.data("topology three.yaml")["nodes"], 4)
        self.assertEqual(self.data("collective three.yaml --op all_reduce --size 1MB")["ranks"], 32)

    def test_replay_takes_both_traces(self):
        # The job saves nothing, so the fault at 3 h costs it those 3 h.
        os.rename("jobs.csv", "[it's].csv")
        words = "replay empty.yaml faults.csv --nodes 2 --jobs [it's].csv"
        self.assertEqual(self.data(words)["fleet"]["makespan_s"], 13 * HOUR)
        self.assertRegex(self.view(words + " --watch"),
                         "day 0 03:00:00 long fails .* loses 3.00 h .* 13:00:00 long finishes")

    def test_compare_gives_ratios(self):
        words = "compare three.yaml --vary scheduler.policy=fifo,easy"
        fifo, easy = self.data(words)["designs"]
        self.assertEqual((fifo["best"], easy["best"]), (False, True))
        ratios = {one["metric"]: one.get("ratio") for one in easy["differences"]}
        for metric, ratio in [("wait", 9 / 19), ("makespan", 12 / 17), ("cost", 12 / 17),
                              ("utilisation", 17 / 12), ("goodput", 17 / 12)]:
            self.assertAlmostEqual(ratios[metric], ratio, msg=metric)
        self.assertRegex(self.view(words), "^Best by mean wait: easy, 3.00 h .* -3.33 h 0.474 x")

    def test_dropping_jobs_never_wins(self):
        # On 3 nodes b never starts, which is the quickest and the cheapest.
        words = "three.yaml --vary cluster.nodes=3,4 --objective cost"
        small, large = self.data("compare " + words)["designs"]
        self.assertLess(small["summary"]["dollars"], large["summary"]["dollars"])
        self.assertEqual((small["best"], large["best"]), (False, True))
        self.assertIn("nodes=3 cannot be the best, since it leaves 1 of 3 jobs", self.warnings)
        rows = self.data("sweep " + words)["rows"]
        self.assertEqual([(row["best"], row["pareto"]) for row in rows], [(0, 0), (1, 1)])
        self.assertIn("drops jobs", self.view("sweep " + words))

    def test_an_unstable_point_never_wins(self):
        words = "stream.yaml --vary cluster.nodes=1,3,4 --objective accelerators"
        self.assertRegex(self.view("sweep " + words), "^Best .* with cluster.nodes=3 .* unstable")
        self.assertRegex(self.view("compare " + words), "^Best by accelerators: nodes=3")
        self.assertIn("nodes=1 cannot be the best, since it is unstable", self.warnings)
        for command in "sweep", "compare":
            self.view(command + " stream.yaml --vary jobs[0].arrivals.rate=5/h,6/h")
            self.assertIn("None is best", self.warnings)
        self.call("sweep stream.yaml --vary jobs[0].arrivals.rate=1/h,5/h,6/h")
        self.assertEqual(self.warnings, "warning: At 2 of 3 points: The queue is unstable.")

    def test_a_row_is_the_run_and_survives_its_folder(self):
        sweep = self.data("sweep stream.yaml --vary cluster.nodes=3,4 --out kept")
        self.assertEqual((sweep["objective"], sweep["pareto_metrics"]), ("wait", ["wait", "cost"]))
        self.assertEqual(sweep["rows"][1]["result"]["fleet"],
                         {**self.data("run stream.yaml")["fleet"], "jobs": []})
        self.assertEqual(self.data("sweep kept"), sweep)
        self.assertIn("2 of 2 points were read", self.warnings)

    def test_unlike_work_is_warned_of(self):
        for command in "sweep", "compare":
            self.view(command + " stream.yaml --vary jobs[0].arrivals.count=10,20 --objective time")
            self.assertIn("The number of jobs varies", self.warnings)

    def test_the_examples_serve_every_job(self):
        for name in "cluster", "backfill", "quotas", "neighbours", "blocks":
            with self.subTest(name):
                text = self.view(f"run shared-{name} --replications 2")
                self.assertRegex(text, r"Jobs ([\d,]+) of \1 finished")
                self.assertNotIn("UNSTABLE", text)


if __name__ == "__main__":
    unittest.main()
