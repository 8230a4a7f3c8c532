"""The targets, seen from outside gantry."""
import atexit
import functools
import itertools
import json
import sqlite3
import threading
from contextlib import closing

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


EVERY = (Sqlite, Postgres)
