"""Times gantry beside its peers, checks what each loaded, and prints the ratios.

usage: bench.py BUILD_FOLDER [--rows N] [--runs N] [WORD...]

WORDs pick the comparisons whose names hold them. A peer that is not installed is left out.
"""
import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import console
import extracts
import forms
import limits
import maria_loads
import pipe_loads
import postgres_loads
import shapes
import sqlite_loads
from rig import Comparison, Rig, Timing


def measure(rig: Rig, comparison: Comparison) -> tuple[Timing, Timing]:
    """The two take turns, so that a slow spell of the machine falls on both."""
    pairs = [(comparison.ours(), comparison.peer()) for _ in range(rig.runs * comparison.repeats)]
    ours, peer = (Timing(statistics.median(t.seconds for t in side), max(t.mebibytes for t in side))
                  for side in zip(*pairs))
    return ours, peer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("build", type=Path)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_intermixed_args()
    print(f"{args.rows:,} orders, {len(os.sched_getaffinity(0))} cores, median of {args.runs} runs\n")
    print(f"{'work':<37} {'peer':<24} {'peer s':>7} {'gantry s':>9} {'ratio':>7} {'target':>7} {'MiB':>4}")
    # Beside the build, since /tmp may be memory, where syncing costs nothing.
    with tempfile.TemporaryDirectory(dir=args.build, prefix="bench-") as folder:
        with Rig(args.build.resolve(), Path(folder).resolve(), args.rows, args.runs) as rig:
            for comparison in [*sqlite_loads.comparisons(rig), *postgres_loads.comparisons(rig),
                               *maria_loads.comparisons(rig), *shapes.comparisons(rig),
                               *forms.comparisons(rig), *pipe_loads.comparisons(rig), *extracts.comparisons(rig),
                               *console.comparisons(rig)]:
                if args.words and not any(word in comparison.work for word in args.words):
                    continue
                if not shutil.which(comparison.needs):
                    print(f"{comparison.work:<37} {comparison.needs} is not installed")
                    continue
                ours, peer = measure(rig, comparison)
                ratio = peer.seconds / ours.seconds
                print(f"{comparison.work:<37} {comparison.peer_name:<24} {peer.seconds:7.3f} {ours.seconds:9.3f} "
                      f"{ratio:6.2f}x {comparison.target:6.2f}x {ours.mebibytes:4.0f}"
                      f"{'' if ratio >= comparison.target else '  below target'}", flush=True)
            for figure in [*console.figures(rig), *limits.figures(rig)]:
                if not args.words or any(word in figure.work for word in args.words):
                    value = statistics.median(figure.measure() for _ in range(figure.runs or rig.runs))
                    print(f"{figure.work:<46} {value:7.2f} {figure.unit}, at most {figure.limit}"
                          f"{'' if value <= figure.limit else '  above target'}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
