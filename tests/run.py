"""Runs the tests that drive the real program.

usage: run.py BUILD_FOLDER [WORD...]     WORDs pick tests by name
"""
import importlib
import os
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent


def run(test):
    started = time.monotonic()
    try:
        with harness.Box(Path(sys.argv[1]).resolve(), test.database) as box:
            test.function(box, *test.arguments)
    except Exception:
        print(f"FAIL {test.name}\n{traceback.format_exc(-3)}", flush=True)
        return False
    if time.monotonic() - started > float(os.environ.get("SLOW", "30")):
        print(f"slow: {test.name} took {time.monotonic() - started:.1f} s", flush=True)
    return True


def main():
    for path in sorted(HERE.glob("*/test_*.py")):
        importlib.import_module(f"{path.parent.name}.{path.stem}")
    tests = [test for test in harness.TESTS if not sys.argv[2:] or any(word in test.name for word in sys.argv[2:])]
    tests.sort(key=lambda test: not test.name.startswith("fault"))  # the longest first
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 2) as pool:
        passed = sum(pool.map(run, tests))
    print(f"{passed} passed, {len(tests) - passed} failed")
    return 0 if tests and passed == len(tests) else 1


if __name__ == "__main__":
    sys.exit(main())
