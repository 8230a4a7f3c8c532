"""Loads into a private PostgreSQL with its default durability."""
import functools
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

sys.path.append(str(Path(__file__).resolve().parents[1]))
from postgres_server import BINDIR, Server, psql, psql_words
from rig import ORDERS_COLUMNS, Comparison, Rig, Timing, expect

KEYED = ORDERS_COLUMNS.replace("id bigint", "id bigint primary key")
UPDATE_ALL = "update set " + ", ".join(f"{c.split()[0]} = excluded.{c.split()[0]}" for c in ORDERS_COLUMNS.split(", ")[1:])


@functools.cache
def url(rig: Rig) -> str:
    server = Server("shared_buffers = 1GB", "max_wal_size = 8GB", "autovacuum = off")
    rig.callback(server.close)
    server.start()
    # A new server first has to touch its buffers and create its WAL files, whoever loads.
    for _ in range(2):
        psql(server.url(), f"create table warm({KEYED});\n{copy(rig.orders(rig.rows), 'warm')}\ndrop table warm; checkpoint")
    return server.url()


def copy(source: Path, table: str = "t") -> str:
    return f"\\copy {table} from '{source}' (format csv, header)"


def fresh_table(rig: Rig, columns: str, holding: Path | None) -> None:
    psql(url(rig), f"drop table if exists t, gantry_ledger; create table t({columns});\n"
         f"{copy(holding) if holding else ''}\nvacuum analyze t; checkpoint")


def check_rows(rig: Rig, rows: int, who: str) -> None:
    expect(int(psql(url(rig), "select count(*) from t")), rows, f"{who}'s rows")


def load(rig: Rig, source: Path, columns: str, rows: int | None, *settings: str, holding: Path | None = None) -> Timing:
    fresh_table(rig, columns, holding)
    timing, status = rig.gantry(source, url(rig), "max_rejects=unlimited", *settings)
    check_rows(rig, status["loaded"] if rows is None else rows, "gantry")
    return timing


def with_psql(rig: Rig, columns: str, rows: int, *commands: str, holding: Path | None = None) -> Timing:
    fresh_table(rig, columns, holding)
    timing = rig.time(*psql_words(url(rig)), *(f"--command={command}" for command in commands))
    check_rows(rig, rows, "psql")
    return timing


def copy_files(rig: Rig, sources: list[Path], columns: str, rows: int, separator: str) -> Timing:
    return with_psql(rig, columns, rows, *(f"\\copy t from '{source}' (format csv, header, delimiter '{separator}')"
                                           for source in sources))


def derived(rig: Rig, name: str, rows: int, pick: slice | None = None) -> Path:
    """Some of the orders; or without `pick`, all of them with every hundredth repeating an earlier id."""
    path = rig.folder / f"{name}.csv"
    if not path.exists():
        header, *lines = rig.orders(rows).read_bytes().splitlines(keepends=True)
        for i in range(99, rows if pick is None else 0, 100):
            lines[i] = lines[i * 7919 % (i - 98) // 100 * 100]
        path.write_bytes(header + b"".join(lines[pick or slice(None)]))
    return path


def two_copies(rig: Rig) -> Timing:
    middle = rig.rows // 2
    halves = [derived(rig, "first", rig.rows, slice(middle)), derived(rig, "second", rig.rows, slice(middle, None))]
    fresh_table(rig, ORDERS_COLUMNS, None)
    timing = rig.time("sh", "-c", "".join(shlex.join([*psql_words(url(rig)), "-c", copy(half)]) + " & " for half in halves) + "wait")
    check_rows(rig, rig.rows, "psql")
    return timing


@functools.cache
def with_pgloader(rig: Rig) -> Timing:
    """Timed once, since it takes minutes."""
    fresh_table(rig, ORDERS_COLUMNS, None)
    timing = rig.time("pgloader", "--quiet", "--root-dir", rig.folder / "pgloader", "--type", "csv",
                      "--with", "skip header = 1", "--with", "fields terminated by ','", "--with", "fields escaped by double-quote",
                      rig.orders(rig.rows), unquote(url(rig)).replace("@", "@unix:") + "?tablename=t")
    check_rows(rig, rig.rows, "pgloader")
    return timing


def through_temporary_table(rig: Rig, source: Path, rows: int, action: str, holding: Path | None = None) -> Timing:
    return with_psql(rig, KEYED, rows, "create temporary table s (like t)", copy(source, "s"),
                     f"insert into t select * from s on conflict (id) do {action}", holding=holding)


def comparisons(rig: Rig) -> list[Comparison]:
    rows, third = rig.rows, rig.rows // 3
    unique = third - third // 100
    opaque = ORDERS_COLUMNS.replace("status text", "status tsvector")

    def compare(work: str, peer_name: str, target: float, ours: Callable[[], Timing],
                peer: Callable[[], Timing]) -> Comparison:
        return Comparison(f"PostgreSQL {work}", peer_name, str(BINDIR / "initdb"), target, ours, peer)

    def plain(columns: str = ORDERS_COLUMNS, count: int = rows) -> Timing:
        return load(rig, rig.orders(count), columns, count)

    def copied(columns: str = ORDERS_COLUMNS, count: int = rows) -> Timing:
        return with_psql(rig, columns, count, copy(rig.orders(count)))

    return [
        compare("load", "psql \\copy", 2.5, plain, copied),
        compare("load", "two \\copy of halves", 1.35, plain, lambda: two_copies(rig)),
        Comparison("PostgreSQL load, beside pgloader", "pgloader", "pgloader", 30, plain, lambda: with_pgloader(rig)),
        compare("load, primary key", "psql \\copy", 1.8, lambda: plain(KEYED), lambda: copied(KEYED)),
        compare("1% bad values", "gantry, clean", 1 / 1.1, lambda: load(rig, rig.orders(rows, 100), ORDERS_COLUMNS, None), plain),
        compare("load, copying plug-in", "gantry without it", 1 / 1.1,
                lambda: load(rig, rig.orders(rows), ORDERS_COLUMNS, rows, f"transform={rig.build}/tests/plugins/copy.so"), plain),
        compare("1% duplicate keys", "temporary table", 2.3,
                lambda: load(rig, derived(rig, "repeats", third), KEYED, unique),
                lambda: through_temporary_table(rig, derived(rig, "repeats", third), unique, "nothing")),
        compare("upsert, new keys", "temporary table", 2.3,
                lambda: load(rig, rig.orders(third), KEYED, third, "operation=upsert"),
                lambda: through_temporary_table(rig, rig.orders(third), third, UPDATE_ALL)),
        compare("upsert, existing keys", "temporary table", 1.5,
                lambda: load(rig, rig.orders(third), KEYED, third, "operation=upsert", holding=rig.orders(third)),
                lambda: through_temporary_table(rig, rig.orders(third), third, UPDATE_ALL, rig.orders(third))),
        compare("server-parsed column", "psql \\copy", 1, lambda: plain(opaque, third), lambda: copied(opaque, third)),
    ]
