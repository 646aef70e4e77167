#!/usr/bin/python3
"""Runs the commands of README.md and docs/, each page in an empty folder, and follows their links.

Usage, from the repository's root: docs_test.py PROGRAM [PAGE...]

Commands are ```sh blocks and, in a block that also shows output, the lines that start with "$ ".
A comment on the line above a block changes what happens to it:
  <!-- file: NAME -->    the block, in any language, is saved as NAME for the blocks after it
  <!-- run by SCRIPT --> the block installs, builds or needs a cluster, and SCRIPT runs it instead
  <!-- exit 2 -->        the block must fail with this code
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

BLOCK = re.compile(r"(?:<!-- ([^\n]*?) -->\n+)?^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
# Bazel links each page to the checkout, which also holds the images and sources that pages name.
ROOT = Path("docs/install.md").resolve().parents[1]


def install(program, path):
    """A failure counts also within a pipe, except that `| head` may end the program early."""
    path.parent.mkdir(parents=True)
    path.write_text(f'#!/bin/bash\n{shlex.quote(str(program))} "$@" || exit $(($? % 141))\n')
    path.chmod(0o755)


def commands_in(language, body):
    if language == "sh":
        return body
    return "".join(re.findall(r"^\$ ((?:.*\\\n)*.*\n)", body, re.M))


def run_blocks(page, program):
    """Yields the name of each block that was checked, and its failure or None."""
    text = page.read_text()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "work")
        programs = folder / "bazel-bin/tools"
        install(program, programs / "goodputsim")
        environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", "HOME": scratch}
        for block in BLOCK.finditer(text):
            marker, language, body = block[1] or "", block[2], textwrap.dedent(block[3])
            name = "%s:%d" % (page, text.count("\n", 0, block.start(2)) + 1)
            if marker.startswith("file: "):
                file = folder / marker.removeprefix("file: ")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(body)
            elif marker.startswith("run by "):
                if not os.access(ROOT / marker.split()[2], os.X_OK):
                    yield name, "The script that should run this block does not exist."
            elif commands := commands_in(language, body):
                expected = int(marker.split()[1]) if marker.startswith("exit ") else 0
                done = subprocess.run(
                    ["bash", "-euo", "pipefail", "-c", commands], cwd=folder, env=environment,
                    text=True, stdin=subprocess.DEVNULL, capture_output=True)
                failure = f"{commands}exited with {done.returncode}:\n{done.stderr[-2000:]}"
                yield name, None if done.returncode == expected else failure
            elif language in ("bash", "shell", "console"):
                yield name, "Mark a block of commands as sh, so that it is run."


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", prose_of(page)):
        target = ROOT / page.parent / path if path else ROOT / page
        if not target.exists():
            yield f"{page} -> {path}", "The link leads nowhere."
        elif anchor and target.suffix == ".md" and anchor not in anchors_of(target):
            yield f"{page} -> {path}#{anchor}", "The page has no such heading."


def check_page(page, program):
    start = time.monotonic()
    outcomes = [*run_blocks(page, program), *broken_links(page)]
    print(f"{time.monotonic() - start:6.1f} s  {page}", flush=True)
    return outcomes


def main():
    program = Path(sys.argv[1]).resolve()
    pages = [Path(page) for page in sys.argv[2:]]
    pages = pages or [*Path().glob("README.md"), *sorted(Path("docs").rglob("*.md"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = sum(pool.map(lambda page: check_page(page, program), pages), [])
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
