"""The targets, seen from outside gantry."""
import atexit
import functools
import itertools
import json
import re
import sqlite3
import threading
from contextlib import closing

import maria_server
from postgres_server import Server, psql


class Sqlite:
    name = "sqlite"

    def __init__(self, box):
        self.path = box.folder / "target.db"
        self.target = str(self.path)

    def connect(self):
        return sqlite3.connect(self.path, timeout=60, isolation_level=None)

    def script(self, sql):
        with closing(self.connect()) as db:
            db.executescript(sql)

    def rows(self, sql):
        with closing(self.connect()) as db:
            return db.execute(sql).fetchall()

    def reset(self):
        for path in self.path.parent.glob("target.db*"):
            path.unlink()


@functools.cache
def shared_server():
    server = Server("fsync = off")
    atexit.register(server.close)
    return server.start()


class Postgres:
    """A database of its own, on a server that the tests share."""
    name = "postgres"
    numbers = itertools.count()
    starting = threading.Lock()

    def __init__(self, box):
        self.server = self.find_server(box)
        self.database = f"test{next(self.numbers)}"
        self.url = self.target = self.server.url(self.database)
        psql(self.server.url(), f"create database {self.database}")
        box.callback(psql, self.server.url(), f"drop database {self.database} (force)")

    def find_server(self, box):
        with self.starting:
            return shared_server()

    def script(self, sql):
        psql(self.url, sql)

    def rows(self, sql):
        found = json.loads(psql(self.url, f"select json_agg(q) from ({sql}) q").strip() or "[]", object_pairs_hook=tuple)
        return [tuple(value for _, value in row) for row in found]

    def reset(self):
        self.script("drop schema public cascade; create schema public")


class OwnPostgres(Postgres):
    """On a server that the test may crash."""

    def find_server(self, box):
        server = Server()
        box.callback(server.close)
        return server.start()


@functools.cache
def shared_maria():
    server = maria_server.Server("--innodb-flush-log-at-trx-commit=0", "--innodb-file-per-table=0", "--loose-debug-no-sync")
    atexit.register(server.close)
    return server.start()


class Maria(Postgres):
    """The tests' SQL is put into its dialect."""
    name = "maria"
    starting = threading.Lock()
    DIALECT = [(r"\btext primary key", "varchar(255) binary primary key"), (r"\bnumeric(?!\()", "decimal(30,10)"),
               (r"\btimestamp(?![\w(])", "datetime(6)"), (r"as integer\)", "as signed)"),
               (r"as text\)", "as char)"), (r"\btimestamptz", "timestamp(6) null"),
               (r"\btext (?=unique|default|not null default)", "varchar(255) "), (r"\btext(?=[,)])", "longtext"), (" deferrable initially deferred", ""),
               (r", *(\w+) integer references (\w+)", r", \1 integer, foreign key (\1) references \2(id)")]

    def __init__(self, box):
        self.server = self.find_server(box)
        self.database = f"test{next(self.numbers)}"
        self.target = self.server.url(self.database)
        self.server.run(f"create database {self.database} character set utf8mb4")

    def find_server(self, box):
        with self.starting:
            return shared_maria()

    def raw(self, sql):
        return self.server.run(sql, self.database)

    def script(self, sql):
        for old, new in self.DIALECT:
            sql = re.sub(old, new, sql)
        return self.raw("set sql_mode = concat(@@sql_mode, ',ANSI_QUOTES,NO_BACKSLASH_ESCAPES');" + sql)

    rows = script

    def reset(self):
        self.server.run(f"drop database {self.database}; create database {self.database} character set utf8mb4")


class OwnMaria(Maria):
    settings, env = (), None

    def find_server(self, box):
        server = maria_server.Server(*self.settings, env=self.env)
        box.callback(server.close)
        return server.start()


EVERY = (Sqlite, Postgres, Maria)
