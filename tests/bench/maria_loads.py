"""Loads into a private MariaDB with its default durability, and with every check on."""
import functools
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
from maria_server import Server
from rig import ORDERS_COLUMNS, Comparison, Rig, Timing, expect

KEYED = ORDERS_COLUMNS.replace("id bigint", "id bigint primary key").replace("timestamp", "datetime")
PROGRAM = "/usr/sbin/mariadbd"


@functools.cache
def server(rig: Rig) -> Server:
    started = Server("--innodb-buffer-pool-size=1G", "--innodb-log-file-size=1G")
    rig.callback(started.close)
    started.start().run("create database shop character set utf8mb4")
    return started


def fresh_table(rig: Rig, columns: str) -> None:
    # The server tidies up after a load in the background, which the next one must not pay for.
    server(rig).run(f"set global innodb_max_purge_lag_wait = 0; drop table if exists t, gantry_ledger; create table t({columns})", "shop")


def check_rows(rig: Rig, rows: int, who: str) -> None:
    expect(server(rig).run("select count(*) from t", "shop"), [(rows,)], f"{who}'s rows")


def load(rig: Rig, source: Path, columns: str, rows: int, *settings: str) -> Timing:
    fresh_table(rig, columns)
    timing, _ = rig.gantry(source, server(rig).url("shop"), *settings)
    check_rows(rig, rows, "gantry")
    return timing


def load_data(rig: Rig, sources: list[Path], columns: str, rows: int, rest: str) -> Timing:
    fresh_table(rig, columns)
    script = rig.folder / "load.sql"
    script.write_text("".join(f"load data local infile '{source}' into table t {rest};\n" for source in sources))
    timing = rig.time(*server(rig).client_words("shop"), "-e", f"source {script}")
    check_rows(rig, rows, "LOAD DATA")
    return timing


def load_files(rig: Rig, sources: list[Path], columns: str, rows: int, separator: str) -> Timing:
    line_end = "\\r\\n" if b"\r" in sources[0].read_bytes()[:100] else "\\n"
    return load_data(rig, sources, columns, rows,
                     f"fields terminated by '{separator}' optionally enclosed by '\"' escaped by '' "
                     f"lines terminated by '{line_end}' ignore 1 lines")


def comparisons(rig: Rig) -> list[Comparison]:
    # The server would store 0 for the word true.
    orders = ("fields terminated by ',' optionally enclosed by '\"' escaped by '' ignore 1 lines (id, customer, ordered, "
              "shipped, quantity, price, weight, status, @paid, note) set paid = @paid = 'true'")
    return [Comparison("MariaDB load, primary key", "LOAD DATA LOCAL", PROGRAM, 1.4,
                       lambda: load(rig, rig.orders(rig.rows), KEYED, rig.rows),
                       lambda: load_data(rig, [rig.orders(rig.rows)], KEYED, rig.rows, orders))]
