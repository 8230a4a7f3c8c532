"""The targets, seen from outside gantry."""
import sqlite3
from contextlib import closing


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


EVERY = (Sqlite,)
