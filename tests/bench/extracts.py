"""The orders, extracted again."""
import functools
import shlex
from pathlib import Path

import postgres_loads
import sqlite_loads
from rig import ORDERS_COLUMNS, Comparison, Rig, Timing, expect


@functools.cache
def sqlite_file(rig: Rig) -> Path:
    sqlite_loads.load(rig, rig.orders(rig.rows), ORDERS_COLUMNS, rig.rows)
    return (rig.folder / "target.db").rename(rig.folder / "orders.db")


@functools.cache
def postgres_url(rig: Rig) -> str:
    url = postgres_loads.url(rig)
    postgres_loads.psql(url, f"create table orders({ORDERS_COLUMNS});\n"
                        f"{postgres_loads.copy(rig.orders(rig.rows), 'orders')}\nvacuum analyze orders; checkpoint")
    return url


def extracted(rig: Rig, *command: str | Path) -> Timing:
    timing = rig.time(*command)
    path = rig.folder / "out.csv"
    with path.open("rb") as lines:
        expect(sum(1 for _ in lines), rig.rows + 1, f"the lines of {command[0]}")
    path.unlink()
    return timing


def comparisons(rig: Rig) -> list[Comparison]:
    def ours(target: str | Path, table: str) -> Timing:
        return extracted(rig, rig.build / "gantry", "extract", target, "out.csv", f"table={table}")

    return [
        Comparison("SQLite extract", "sqlite3 -csv", "sqlite3", 3, lambda: ours(sqlite_file(rig), "t"),
                   lambda: extracted(rig, "sh", "-c", f"sqlite3 -csv -header {shlex.quote(str(sqlite_file(rig)))} "
                                     "'select * from t' > out.csv")),
        Comparison("PostgreSQL extract", "psql \\copy", str(postgres_loads.BINDIR / "initdb"), 1.3,
                   lambda: ours(postgres_url(rig), "orders"),
                   lambda: extracted(rig, *postgres_loads.psql_words(postgres_url(rig)),
                                     "--command=\\copy orders to 'out.csv' (format csv, header)")),
    ]
