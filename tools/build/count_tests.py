"""Prints "N passed, N failed" for the test cases of one `bazel test`.

Usage: count_tests.py BUILD_EVENTS.json BAZEL_EXIT_CODE
"""

import json
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def count_cases(result: dict[str, Any]) -> tuple[int, int]:
    """Counts one program's cases. A program that crashed counts as one failure."""
    passed = failed = 0
    for output in result.get("testActionOutput", []):
        if output["name"] != "test.xml":
            continue
        try:
            report = ElementTree.parse(unquote(urlparse(output["uri"]).path))
        except (OSError, ElementTree.ParseError):
            continue
        for case in report.iter("testcase"):
            if case.find("failure") is not None or case.find("error") is not None:
                failed += 1
            elif case.find("skipped") is None and case.get("status") != "notrun":
                passed += 1
    return passed, max(failed, int(result.get("status") != "PASSED"))


def main() -> None:
    events = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    counts = [count_cases(event["testResult"]) for event in events if "testResult" in event]
    failed = max(sum(count[1] for count in counts), int(sys.argv[2] != "0"))
    print(f"{sum(count[0] for count in counts)} passed, {failed} failed")


if __name__ == "__main__":
    main()
