"""A named pipe, which cat fills, against the same orders in a file."""
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import maria_loads
import postgres_loads
import sqlite_loads
from rig import ORDERS_COLUMNS, Comparison, Rig, Timing


def piped(rig: Rig, load: Callable[[Path], Timing]) -> Timing:
    pipe = rig.folder / "pipe"
    if not pipe.exists():
        os.mkfifo(pipe)
    with subprocess.Popen(["sh", "-c", 'exec cat "$0" > "$1"', rig.orders(rig.rows), pipe]):
        return load(pipe)


def comparisons(rig: Rig) -> list[Comparison]:
    def compare(database: str, needs: str, load: Callable[[Path], Timing]) -> Comparison:
        return Comparison(f"{database} load, named pipe", "gantry, from a file", needs, 1 / 1.25,
                          lambda: piped(rig, load), lambda: load(rig.orders(rig.rows)))

    return [
        compare("SQLite", "sqlite3", lambda source: sqlite_loads.load(rig, source, ORDERS_COLUMNS, rig.rows)),
        compare("PostgreSQL", str(postgres_loads.BINDIR / "initdb"),
                lambda source: postgres_loads.load(rig, source, ORDERS_COLUMNS, rig.rows)),
        compare("MariaDB", maria_loads.PROGRAM, lambda source: maria_loads.load(rig, source, maria_loads.KEYED, rig.rows)),
    ]
