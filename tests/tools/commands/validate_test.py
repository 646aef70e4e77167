#!/usr/bin/env python3
"""Runs `validate` once, and checks its verdicts against its own figures."""

import json
import subprocess
import sys
import unittest

PROGRAM = sys.argv.pop(1)


class ValidateTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        command = [PROGRAM, "validate", "--strict", "--json"]
        cls.process = subprocess.run(command, capture_output=True, text=True, check=False)
        cls.result = json.loads(cls.process.stdout)

    def test_every_closed_form_is_met(self) -> None:
        self.assertEqual([check for check in self.result["checks"] if not check["passed"]], [])
        self.assertTrue(self.result["closed_forms_passed"])

    def test_the_textbook_cases_hold_in_both_modes(self) -> None:
        simulated = {
            (check["group"], check["name"]): check["simulated"] for check in self.result["checks"]
        }
        for group, seconds in [("Ring AllReduce", 42.394e-3), ("Pairwise AllToAll", 21.197e-3)]:
            for mode in ["streamed", "per message"]:
                key = (f"{group} against alpha-beta", f"256 ranks, 1 GB, {mode}")
                self.assertAlmostEqual(simulated[key], seconds, delta=1e-6)

    def test_collectives_are_sliced_by_operation_and_accelerator(self) -> None:
        slices = self.result["accuracy"][0]["slices"]
        for by in ["operation", "accelerator"]:
            rows = sum(piece["rows"] for piece in slices if piece["by"] == by)
            self.assertEqual(rows, slices[1]["rows"])

    def test_collectives_meet_their_targets_on_every_published_row(self) -> None:
        tables = {table["name"]: table["slices"] for table in self.result["accuracy"]}
        for name, index, rows, median, p90 in [
            ("Collectives against nccl-tests", 0, 1053, 0.12, 1),
            ("Collectives against nccl-tests", 1, 356, 0.05, 0.15),
            ("Collectives on 4 to 128 nodes", 1, 113, 0.06, 0.18),
        ]:
            with self.subTest(name):
                self.assertEqual(tables[name][index]["rows"], rows)
                self.assertLessEqual(tables[name][index]["median_error"], median)
                self.assertLessEqual(tables[name][index]["p90_error"], p90)

    def test_every_table_has_all_its_rows_and_meets_its_target(self) -> None:
        tables = {table["name"]: table["slices"][0] for table in self.result["accuracy"]}
        for name, rows, median, p90 in [
            ("Training steps", 231, 0.045, 0.13),
            ("Training steps, each source left out", 231, 0.07, 0.20),
            ("Training steps, calibrated on three", 172, 0.045, 0.13),
            ("Kernels, left out of the fit", 155, 0.07, 0.20),
            ("Memory, allocated", 34, 0.05, 0.15),
            ("Memory, reserved", 60, 0.07, 0.20),
        ]:
            with self.subTest(name):
                self.assertEqual(tables[name]["rows"], rows)
                self.assertLessEqual(tables[name]["median_error"], median)
                self.assertLessEqual(tables[name]["p90_error"], p90)

    def test_every_claim_holds_and_strict_agrees(self) -> None:
        # The misses that the manual admits.
        missed = {claim["name"] for claim in self.result["claims"] if not claim["met"]}
        self.assertLessEqual(missed, {"pfc, the victim's share beside six senders",
                                      "dcqcn, the victim's share beside six senders"})
        missed_slices = {(table["name"], piece["name"]) for table in self.result["accuracy"]
                         for piece in table["slices"] if not piece["met"]}
        self.assertLessEqual(missed_slices, {("Collectives, each source left out", "from 16 MiB")})
        self.assertTrue(self.result["accuracy_met"])
        self.assertEqual(self.process.returncode, 0)


if __name__ == "__main__":
    unittest.main()
