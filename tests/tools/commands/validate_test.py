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

    def test_strict_fails_exactly_when_a_target_is_missed(self) -> None:
        met = all(piece["met"] for table in self.result["accuracy"] for piece in table["slices"])
        self.assertEqual(self.result["accuracy_met"], met)
        self.assertEqual(self.process.returncode, 0 if met else 1)


if __name__ == "__main__":
    unittest.main()
