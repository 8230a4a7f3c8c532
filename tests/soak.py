"""A campaign of loads under mixed faults, each of which must end exact.

usage: soak.py BUILD_FOLDER [RUNS [FIRST_SEED]]

It needs root, to mount the small disks that it fills.
"""
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from databases import OwnMaria, OwnPostgres, Sqlite
from fault.test_campaign import Campaign
from harness import Box


def soak(build, database, seeds):
    with Box(build, database) as box:
        campaign = Campaign(box, mounts=True)
        for seed in seeds:
            campaign.run(seed)
        return campaign.tally


def main():
    build = Path(sys.argv[1]).resolve()
    runs, first = map(int, [*sys.argv[2:], *["1000", "0"][len(sys.argv) - 2:]])
    databases = (Sqlite, OwnPostgres, OwnMaria)
    with ThreadPoolExecutor(len(databases)) as pool:
        tallies = list(pool.map(lambda i: soak(build, databases[i], range(first + i, first + runs, 3)), range(3)))
    print(f"{runs} runs ended exact. Faults, by the exit code that they led to:")
    for (fault, code), count in sorted(sum(tallies, Counter()).items()):
        print(f"{count:6} {fault}: {code}")


if __name__ == "__main__":
    main()
