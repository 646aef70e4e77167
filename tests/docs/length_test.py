#!/usr/bin/python3
"""Holds the manual to the length that it had in release 0.1.0, as `wc` counts it.

The generated reference and the lessons do not count. Run it from the repository's root.
"""

import sys
from pathlib import Path

MOST = {"words": 18_824, "bytes": 111_244}


def main():
    pages = [Path("README.md"), *Path("docs").rglob("*.md")]
    texts = [page.read_bytes() for page in pages
             if page != Path("docs/reference.md") and Path("docs/lessons") not in page.parents]
    if len(texts) < 2:
        sys.exit("No page was found under docs/. Run this from the repository's root.")
    found = {"words": sum(len(text.split()) for text in texts), "bytes": sum(map(len, texts))}
    for unit, most in MOST.items():
        print(f"{found[unit]:,} {unit}, of at most {most:,}")
    if any(found[unit] > most for unit, most in MOST.items()):
        sys.exit("The manual is too long. Move details to a key's `doc`, or to a source's comment.")


if __name__ == "__main__":
    main()
