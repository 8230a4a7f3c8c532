"""The orders saved in other forms, against the plain load of the same orders."""
import csv
import subprocess
from collections.abc import Callable
from pathlib import Path

import sqlite_loads
from rig import ORDERS_COLUMNS, Comparison, Rig, Timing

WIDTHS = [8, 7, 19, 10, 4, 7, 7, 8, 5, 34]
NAMES = [column.split()[0] for column in ORDERS_COLUMNS.replace("(10,2)", "").split(", ")]
PLACES = [f"{name}.at={sum(WIDTHS[:i]) + 1}-{sum(WIDTHS[:i + 1])}" for i, name in enumerate(NAMES)]


def write_fixed(plain: Path, path: Path) -> None:
    with plain.open(newline="") as source, path.open("w") as out:
        rows = csv.reader(source)
        next(rows)
        out.writelines("".join(map(str.ljust, row, WIDTHS)) + "\n" for row in rows)


def write_latin1(plain: Path, path: Path) -> None:
    """Nearly every note gets an accent."""
    path.write_bytes(plain.read_bytes().replace(b" r", b" \xe9").replace(b" d", b" \xfc").replace(b" b", b" \xe4")
                     .replace(b" e", b" \xf6"))


def write_day_first(plain: Path, path: Path) -> None:
    with plain.open("rb") as source, path.open("wb") as out:
        out.write(next(source))
        for line in source:
            id, customer, at, day, rest = line.split(b",", 4)
            out.write(b",".join([id, customer, b"/".join([at[8:10], at[5:7], at[:4]]) + at[10:],
                                 b"/".join([day[8:], day[5:7], day[:4]]), rest]))


def write_gzip(plain: Path, path: Path) -> None:
    with path.open("wb") as out:
        subprocess.run(["gzip", "-c", plain], stdout=out, check=True)


def saved(rig: Rig, write: Callable[[Path, Path], None]) -> Path:
    path = rig.folder / f"form-{write.__name__}"
    if not path.exists():
        write(rig.orders(rig.rows), path)
    return path


def comparisons(rig: Rig) -> list[Comparison]:
    def load(source: Path, *settings: str) -> Timing:
        return sqlite_loads.load(rig, source, ORDERS_COLUMNS, rig.rows, *settings)

    def compare(name: str, write: Callable[[Path, Path], None], *settings: str) -> Comparison:
        def plain_for_as_many_bytes() -> Timing:
            timing = load(rig.orders(rig.rows))
            scale = saved(rig, write).stat().st_size / rig.orders(rig.rows).stat().st_size
            return Timing(timing.seconds * scale, timing.mebibytes)

        return Comparison(f"form: {name}", "plain, per byte", "sqlite3", 1 / 1.3,
                          lambda: load(saved(rig, write), *settings), plain_for_as_many_bytes)

    def slower_of_zcat_and_plain() -> Timing:
        zcat = rig.time("sh", "-c", 'zcat < "$0" > /dev/null', saved(rig, write_gzip))
        return max(zcat, load(rig.orders(rig.rows)), key=lambda timing: timing.seconds)

    return [
        compare("fixed width", write_fixed, "format=fixed", *PLACES),
        compare("Latin-1", write_latin1, "encoding=latin1"),
        compare("day-first dates", write_day_first),
        Comparison("form: gzip", "slower of zcat and plain", "zcat", 1 / 1.2,
                   lambda: load(saved(rig, write_gzip)), slower_of_zcat_and_plain),
    ]
