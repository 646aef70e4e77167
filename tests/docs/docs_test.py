#!/usr/bin/python3
"""Runs every ```sh block of README.md and docs/, each page in an empty folder.

Usage, from the repository's root: docs_test.py PROGRAM [PAGE...]

A comment on the line above a block changes what happens to it:
  <!-- file: NAME -->    the block, in any language, is saved as NAME for the blocks after it
  <!-- run by SCRIPT --> the block installs, builds or needs a cluster, and SCRIPT runs it instead
  <!-- exit 2 -->        the block must fail with this code
"""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from xml.etree import ElementTree

BLOCK = re.compile(r"(?:<!-- ([^\n]*?) -->\n+)?^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)


def run_page(page, program):
    """Yields the name of each block that ran, and its failure or None."""
    text = page.read_text()
    with tempfile.TemporaryDirectory() as scratch:
        folder, programs = Path(scratch, "work"), Path(scratch, "bin")
        folder.mkdir()
        programs.mkdir()
        (programs / "goodputsim").symlink_to(program)
        environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", "HOME": scratch}
        for block in BLOCK.finditer(text):
            marker, language, body = block[1] or "", block[2], textwrap.dedent(block[3])
            name = "%s:%d" % (page, text.count("\n", 0, block.start(2)) + 1)
            if marker.startswith("file: "):
                file = folder / marker.removeprefix("file: ")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(body)
            elif language in ("bash", "shell", "console"):
                yield name, "Mark a block of commands as sh, so that it is run."
            elif language == "sh" and not marker.startswith("run by "):
                expected = int(marker.split()[1]) if marker.startswith("exit ") else 0
                done = subprocess.run(
                    ["bash", "-eu", "-c", body], cwd=folder, env=environment, text=True,
                    stdin=subprocess.DEVNULL, capture_output=True)
                failure = f"{body}exited with {done.returncode}:\n{done.stderr[-2000:]}"
                yield name, None if done.returncode == expected else failure


def broken_links(page):
    for target in re.findall(r"\]\(([^):#]+\.md)(?:#[^)]*)?\)", page.read_text()):
        if not Path(os.path.normpath(page.parent / target)).exists():
            yield f"{page} -> {target}", "The link leads nowhere."


def main():
    program = Path(sys.argv[1]).resolve()
    pages = [Path(page) for page in sys.argv[2:]]
    pages = pages or [*Path().glob("README.md"), *sorted(Path("docs").rglob("*.md"))]
    outcomes = [each for page in pages for each in [*run_page(page, program), *broken_links(page)]]
    suite = ElementTree.Element("testsuite", name="docs")
    for name, failure in outcomes:
        case = ElementTree.SubElement(suite, "testcase", name=name)
        if failure:
            ElementTree.SubElement(case, "failure")
            print(f"{name}: {failure}")
    if "XML_OUTPUT_FILE" in os.environ:
        ElementTree.ElementTree(suite).write(os.environ["XML_OUTPUT_FILE"])
    failed = sum(failure is not None for _, failure in outcomes)
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    sys.exit(1 if failed or not outcomes else 0)


if __name__ == "__main__":
    main()
