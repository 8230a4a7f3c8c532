"""Sources of unusual shape, none of which may be slower than its peer."""
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import sqlite_loads
from rig import Comparison, Rig

BYTES_PER_ORDER = 30  # a shape's file is about a third of the orders' size


@dataclass(frozen=True)
class Shape:
    name: str
    columns: list[str]
    line: Callable[[int], str]
    settings: tuple[str, ...] = ()
    separator: str = ","
    all_rejected: bool = False


TRIO = ["id integer", "n integer", "body text"]
SHAPES = [
    Shape("500 columns", [f"c{i} integer" for i in range(500)],
          lambda n: ",".join(str((n * i) % 9973) for i in range(500)) + "\n"),
    Shape("two columns", TRIO[:2], lambda n: f"{n},{n % 97}\n"),
    Shape("every field quoted", TRIO, lambda n: f'"{n}","{n % 97}","parcel {n} for the north dock"\n'),
    Shape("long multi-line text", TRIO, lambda n: f'{n},1,"' + 'a line, with ""quotes"" in it\n' * 40 + '"\n'),
    Shape("CJK text", TRIO, lambda n: f"{n},{n % 97},{'北の倉庫へ届ける荷物' * 3}\n"),
    Shape("CRLF", TRIO, lambda n: f"{n},{n % 97},parcel {n} for the north dock\r\n"),
    Shape("inch marks", TRIO, lambda n: f'{n},{n % 97},{n % 12}" pipe for the north dock\n'),
    Shape("day-first, decimal commas", ["id integer", "day date", "price numeric(10,2)"],
          lambda n: f"{n};{n % 28 + 1:02}.{n % 12 + 1:02}.2024;{n % 9973},{n % 100:02}\n",
          separator=";"),
    Shape("17-digit floats", ["id integer", "x double precision", "y double precision"],
          lambda n: f"{n},{n / 7919!r},{n / 104729!r}\n"),
    Shape("every row rejected", TRIO, lambda n: f"{n},n/a,parcel {n} for the north dock\n",
          ("max_rejects=unlimited",), all_rejected=True),
]


def rows_of(rig: Rig, shape: Shape) -> int:
    return rig.rows * BYTES_PER_ORDER // len(shape.line(rig.rows).encode()) // 1000 * 1000 + 1000


def source_of(rig: Rig, shape: Shape) -> Path:
    path = rig.folder / f"shape-{SHAPES.index(shape)}.csv"
    if not path.exists():
        with path.open("w", encoding="utf-8", newline="") as out:
            out.write(shape.separator.join(column.split()[0] for column in shape.columns) + "\n")
            out.writelines(map(shape.line, range(rows_of(rig, shape))))
    return path


def compare(rig: Rig, shape: Shape) -> Comparison:
    columns, rows = ", ".join(shape.columns), rows_of(rig, shape)
    return Comparison(
        f"shape: {shape.name}", "sqlite3 .import", "sqlite3", 1,
        lambda: sqlite_loads.load(rig, source_of(rig, shape), columns, rows, *shape.settings,
                                  rejected=rows * shape.all_rejected),
        lambda: sqlite_loads.dot_import(rig, source_of(rig, shape), columns, rows, shape.separator))


def comparisons(rig: Rig) -> list[Comparison]:
    return [compare(rig, shape) for shape in SHAPES]
