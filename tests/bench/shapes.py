"""Sources of unusual shape, none of which may be slower than its peer on any database."""
import gzip
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import maria_loads
import postgres_loads
import sqlite_loads
from rig import Comparison, Rig, Timing

BYTES_PER_ORDER = 10  # a shape's file is a tenth of the orders' size
FILE_COUNT = 2000
SMALL_ROWS, SMALL_FILE_COUNT = 1000, 20
SMALL_TARGET = 1 / 3  # start-up is then most of the time


@dataclass(frozen=True)
class Shape:
    name: str
    columns: list[str]
    line: Callable[[int], str]
    settings: tuple[str, ...] = ()
    separator: str = ","
    all_rejected: bool = False
    peer_reads_text: bool = False  # a server's own loader would refuse these values
    resave: Callable[[bytes], bytes] | None = None  # for gantry alone: the peer gets the plain file
    is_split: bool = False


@dataclass(frozen=True)
class Database:
    name: str
    peer_name: str
    needs: str
    load: Callable[..., Timing]
    peer: Callable[[Rig, list[Path], str, int, str], Timing]


TRIO = ["id integer", "n integer", "body text"]


def parcel(n: int) -> str:
    return f"{n:8},{n % 97:2},parcel {n:8} für das Nordtor\n"


SHAPES = [
    Shape("500 columns", [f"c{i} integer" for i in range(500)],
          lambda n: ",".join(str((n * i) % 9973) for i in range(500)) + "\n"),
    Shape("two columns", TRIO[:2], lambda n: f"{n},{n % 97}\n"),
    Shape("every field quoted", TRIO, lambda n: f'"{n}","{n % 97}","parcel {n} for the north dock"\n'),
    Shape("multi-line text", TRIO, lambda n: f'{n},1,"' + 'a line, with ""quotes"" in it\n' * 40 + '"\n'),
    Shape("CJK text", TRIO, lambda n: f"{n},{n % 97},{'北の倉庫へ届ける荷物' * 3}\n"),
    Shape("CRLF", TRIO, lambda n: f"{n},{n % 97},parcel {n} for the north dock\r\n"),
    Shape("inch marks", TRIO, lambda n: f'{n},{n % 97},{n % 12}" by 2" pipe for the north dock\n'),
    Shape("day-first, commas", ["id integer", "day date", "price numeric(10,2)"],
          lambda n: f"{n};{n % 28 + 1:02}.{n % 12 + 1:02}.2024;{n % 9973},{n % 100:02}\n",
          separator=";", peer_reads_text=True),
    Shape("17-digit floats", ["id integer", "x double precision", "y double precision"],
          lambda n: f"{n},{n / 7919!r},{n / 104729!r}\n"),
    Shape("inet column", ["id integer", "host inet"], lambda n: f"{n},2001:db8::{n % 65536:x}\n"),
    Shape("fixed width", TRIO, parcel, ("format=fixed", "skip=1", "id.at=1-8", "n.at=10-11", "body.at=13-50")),
    Shape("Latin-1", TRIO, parcel, ("encoding=latin1",), resave=lambda plain: plain.decode().encode("latin1")),
    Shape("gzip", TRIO, parcel, resave=lambda plain: gzip.compress(plain, 6)),
    Shape("2,000 files", TRIO, parcel, is_split=True),
    Shape("all rows rejected", TRIO, lambda n: f"{n},n/a,parcel {n} for the north dock\n",
          ("max_rejects=unlimited",), all_rejected=True, peer_reads_text=True),
]
DATABASES = [
    Database("SQLite", "sqlite3 .import", "sqlite3", sqlite_loads.load, sqlite_loads.dot_import),
    Database("PostgreSQL", "psql \\copy", str(postgres_loads.BINDIR / "initdb"), postgres_loads.load, postgres_loads.copy_files),
    Database("MariaDB", "LOAD DATA LOCAL", maria_loads.PROGRAM, maria_loads.load, maria_loads.load_files),
]


def rows_of(rig: Rig, shape: Shape, is_small: bool) -> int:
    step = FILE_COUNT if shape.is_split else 10
    return SMALL_ROWS if is_small else rig.rows * BYTES_PER_ORDER // len(shape.line(rig.rows).encode()) // step * step + step


def files_of(rig: Rig, shape: Shape, is_small: bool) -> list[Path]:
    rows = rows_of(rig, shape, is_small)
    folder = rig.folder / f"shape-{SHAPES.index(shape)}-{rows}"
    if not folder.exists():
        folder.mkdir()
        header = shape.separator.join(column.split()[0] for column in shape.columns) + "\r" * ("\r" in shape.line(0)) + "\n"
        each = rows // (1 if not shape.is_split else SMALL_FILE_COUNT if is_small else FILE_COUNT)
        for first in range(0, rows, each):
            plain = (header + "".join(map(shape.line, range(first, first + each)))).encode()
            (folder / f"{first:09}.csv").write_bytes(plain)
            if shape.resave:
                (folder / "resaved").write_bytes(shape.resave(plain))
    return sorted(folder.glob("*.csv"))


def compare(rig: Rig, shape: Shape, database: Database, is_small: bool) -> Comparison:
    rows = rows_of(rig, shape, is_small)
    columns = ", ".join(shape.columns).replace(" inet", " inet6" if database.name == "MariaDB" else " inet")
    as_text = shape.peer_reads_text and database.name != "SQLite"

    def ours() -> Timing:
        first = files_of(rig, shape, is_small)[0]
        source = first.with_name("*.csv" if shape.is_split else "resaved" if shape.resave else first.name)
        return database.load(rig, source, columns, 0 if shape.all_rejected else rows, *shape.settings)

    def peer() -> Timing:
        own = ", ".join(f"{column.split()[0]} text" for column in shape.columns) if as_text else columns
        return database.peer(rig, files_of(rig, shape, is_small), own, rows, shape.separator)

    if is_small:
        name = f"{SMALL_FILE_COUNT} files" if shape.is_split else shape.name
        return Comparison(f"{database.name} small: {name}", database.peer_name, database.needs, SMALL_TARGET, ours, peer, repeats=2)
    return Comparison(f"{database.name} shape: {shape.name}", database.peer_name, database.needs, 1, ours, peer)


def comparisons(rig: Rig) -> list[Comparison]:
    return [compare(rig, shape, database, is_small) for is_small in (False, True) for database in DATABASES for shape in SHAPES]
