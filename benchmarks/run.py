"""Races ldaspec against its peers, and times each feature as its input grows.

    python benchmarks/run.py [races] [demanding] [features] [--only PATTERN] [--rounds N] [--folder DIR]

It needs the `dev` extra, and for the R peers the packages named in docs/speed.md. It runs on Linux and macOS.
"""

import argparse
import compileall
import tempfile
from pathlib import Path

import demanding
import features
import races

PARTS = {"races": races.run, "demanding": demanding.run, "features": features.run}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="races|demanding|features")
    parser.add_argument("--only", default="", help="just the jobs with this regular expression in their name")
    parser.add_argument("--rounds", type=int, default=5, help="alternating runs of each side of a race")
    parser.add_argument("--folder", type=Path, help="keep the generated data here, for the next run")
    options = parser.parse_args()
    # As an installation would. Where Python is told to write no bytecode, every run would compile the package again.
    compileall.compile_dir(Path(__file__).parent.parent / "ldaspec", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for part in options.parts or PARTS:
            PARTS[part](folder, options)


if __name__ == "__main__":
    main()
