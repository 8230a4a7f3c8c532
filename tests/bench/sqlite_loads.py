"""Loads into SQLite, and the dry run."""
import sqlite3
from contextlib import closing
from pathlib import Path

from rig import ORDERS_COLUMNS, Comparison, Rig, Timing, expect


def fresh_database(rig: Rig, columns: str) -> Path:
    path = rig.folder / "target.db"
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.execute(f"create table t({columns})")
    return path


def count_rows(path: Path) -> int:
    with closing(sqlite3.connect(path)) as db:
        return db.execute("select count(*) from t").fetchone()[0]


def load(rig: Rig, source: Path, columns: str, rows: int, *settings: str) -> Timing:
    target = fresh_database(rig, columns)
    timing, status = rig.gantry(source, target, *settings)
    expect((count_rows(target), status["loaded"]), (rows, rows), "gantry's rows")
    return timing


def dot_import(rig: Rig, sources: list[Path], columns: str, rows: int, separator: str = ",") -> Timing:
    target = fresh_database(rig, columns)
    timing = rig.time("sqlite3", target, ".mode csv", f".separator {separator}", 
                      *(f".import --skip 1 {source.relative_to(rig.folder)} t" for source in sources))
    expect(count_rows(target), rows, "sqlite3's rows")
    return timing


def into_new_table(rig: Rig) -> Timing:
    target = rig.folder / "target.db"
    target.unlink(missing_ok=True)
    timing, _ = rig.gantry(rig.orders(rig.rows), target)
    with closing(sqlite3.connect(target)) as db:
        types = " ".join(column[2].lower() for column in db.execute("pragma table_info(t)"))
    expect((count_rows(target), types),
           (rig.rows, "integer integer timestamp date integer decimal decimal text boolean text"), "the new table")
    return timing


def dry_run(rig: Rig) -> Timing:
    timing, status = rig.gantry(rig.orders(rig.rows), fresh_database(rig, ORDERS_COLUMNS), "--dry-run")
    expect(status["loaded"], rig.rows, "rows that gantry would load")
    return timing


def duckdb_read(rig: Rig) -> Timing:
    # Counting each column makes DuckDB convert all of them, and do little else.
    source = rig.orders(rig.rows).name
    timing = rig.time("duckdb", "-csv", "-noheader", "-c", f"select count(columns(*)) from read_csv('{source}')")
    expect(timing.output.strip().split(","), [str(rig.rows)] * 10, "values that DuckDB read")
    return timing


def comparisons(rig: Rig) -> list[Comparison]:
    def orders(rows: int, *settings: str, columns: str = ORDERS_COLUMNS) -> Timing:
        return load(rig, rig.orders(rows), columns, rows, *settings)

    def imported(rows: int, columns: str = ORDERS_COLUMNS) -> Timing:
        return dot_import(rig, [rig.orders(rows)], columns, rows)

    keyed = ORDERS_COLUMNS.replace("id bigint", "id integer primary key")
    return [
        Comparison("SQLite load", "sqlite3 .import", "sqlite3", 3.3,
                   lambda: orders(rig.rows), lambda: imported(rig.rows)),
        Comparison("SQLite load, new table", "sqlite3 .import", "sqlite3", 2.5,
                   lambda: into_new_table(rig), lambda: imported(rig.rows)),
        Comparison("SQLite load, primary key", "sqlite3 .import", "sqlite3", 1,
                   lambda: orders(rig.rows, columns=keyed), lambda: imported(rig.rows, keyed)),
        Comparison("SQLite load, 1,000 rows", "sqlite3 .import", "sqlite3", 1 / 3,
                   lambda: orders(1000), lambda: imported(1000), repeats=7),
        Comparison("SQLite load, .SUC and .MES on", "gantry without them", "sqlite3", 1 / 1.15,
                   lambda: orders(rig.rows, "create_suc=true", "create_mes=true"), lambda: orders(rig.rows)),
        Comparison("SQLite load, copying plug-in", "gantry without it", "sqlite3", 1 / 1.1,
                   lambda: orders(rig.rows, f"transform={rig.build}/tests/plugins/copy.so"), lambda: orders(rig.rows)),
        Comparison("dry run", "DuckDB read_csv", "duckdb", 2.5, lambda: dry_run(rig), lambda: duckdb_read(rig)),
    ]
