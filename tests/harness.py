"""A scratch folder, a database and a gantry to run in them."""
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from databases import Sqlite

TESTS = []
PATIENCE = int(os.environ.get("PATIENCE", "60"))  # seconds


@dataclass
class Test:
    name: str
    function: object
    arguments: tuple
    database: type


def test(function=None, *, cases=None, on=(Sqlite,)):
    """Registers a test for each database, and for each of `cases`: a name and its arguments."""
    def register(function):
        for database in on:
            for case, arguments in (cases or {"": ()}).items():
                name = f"{function.__module__}.{function.__name__} {database.name} {case}".strip()
                TESTS.append(Test(name, function, arguments, database))
        return function
    return register(function) if function else register


def same(got, wanted):
    assert got == wanted, f"\n   got {got!r:.1500}\nwanted {wanted!r:.1500}"


def holds(text, *words):
    for word in words:
        assert word in text, f"{word!r} is not in:\n{text}"


def until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    pause = 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(pause := min(pause * 1.3, 0.15))
    return result


def counts(status):
    same(status["read"], status["loaded"] + status["rejected"] + status["skipped"])
    return status["loaded"], status["rejected"], status["skipped"]


def numbered(count, bad=()):
    """A source for t(id integer, n integer)."""
    return "id,n\n" + "".join(f"{i},{'bad' if i in bad else i}\n" for i in range(1, count + 1))


DIRTY_TABLE = "create table t(id integer primary key, n integer check (n >= 0), body text)"


def dirty(seed, count):
    """A source for DIRTY_TABLE with every kind of trouble, and the rows and files that it must give."""
    chance = random.Random(seed)
    header = "id,n,body\r\n"
    source, rows, loaded, rejected = [header], {}, [], []
    for i in range(1, count + 1):
        body = chance.choice(["plain", 'a 3" pipe', "two\nlines, one field", "é" * chance.randrange(1, 40)])
        field = f'"{body}"' if "\n" in body else body
        trouble = chance.randrange(100)
        line = {0: f"{i},ten,{field}", 1: f"{i},-1,{field}", 2: f"{i},1", 3: f'{i},1,"half"done', 4: "",
                5: f"{chance.choice([1, i - 1])},7,{field}"}.get(trouble if i > 1 else None, f"{i},{i},{field}")
        key = int(line.split(",")[0] or 0)
        source.append(line + chance.choice(["\r\n", "\n"]))
        if i == 1 or trouble > 5 or (trouble == 5 and key not in rows):
            rows[key] = (key, int(line.split(",")[1]), body)
            loaded.append(source[-1])
        elif line:
            rejected.append(source[-1])
    return "".join(source), sorted(rows.values()), header + "".join(loaded), header + "".join(rejected)


class Box(ExitStack):
    def __init__(self, build, database):
        super().__init__()
        self.program = str(build / "gantry")
        self.folder = Path(tempfile.mkdtemp(prefix="gantry-test-"))
        self.callback(shutil.rmtree, self.folder)
        self.env = {**os.environ, "XDG_STATE_HOME": str(self.folder / "state"), "HOME": str(self.folder),
                    "TMPDIR": str(self.folder), "LC_ALL": "C.UTF-8",
                    "ASAN_OPTIONS": f"exitcode=99:log_path={self.folder}/sanitizer",
                    "TSAN_OPTIONS": f"exitcode=99:log_path={self.folder}/sanitizer:die_after_fork=0",
                    "UBSAN_OPTIONS": f"exitcode=99:log_path={self.folder}/sanitizer"}
        self.db = database(self)
        self.callback(self._check_sanitizers)
        self.callback(self._end_jobs)

    def _check_sanitizers(self):
        """Reports go to files, since a detached job has no standard error."""
        for report in self.folder.glob("sanitizer*"):
            assert not re.search("ERROR|runtime error|WARNING: Thread", report.read_text()), report.read_text()

    def _end_jobs(self):
        for job in json.loads(self.gantry("jobs", "--json").stdout):
            if job["exit"] is None:
                with suppress(ProcessLookupError):
                    os.kill(job["pid"], signal.SIGKILL)
                self.gantry("wait", job["run"], exit=None)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogateescape"))

    def read(self, name):
        path = self.folder / name
        return path.read_bytes().decode(errors="surrogateescape") if path.exists() else None

    def gantry(self, *words, exit=0, under=(), env=None, input=None):
        """`input`, text or bytes, arrives through a pipe."""
        text = input.decode(errors="surrogateescape") if isinstance(input, bytes) else input
        done = subprocess.run([*under, self.program, *words], cwd=self.folder, env={**self.env, **(env or {})},
                              **({"stdin": subprocess.DEVNULL} if input is None else
                                 {"input": text.encode(errors="surrogateescape")}),
                              capture_output=True, timeout=PATIENCE * 2)
        done.stdout, done.stderr = done.stdout.decode(errors="surrogateescape"), done.stderr.decode()
        assert exit is None or done.returncode == exit, f"{words}: exit {done.returncode}, not {exit}\n{done.stderr}"
        return done

    def start(self, *words):
        process = subprocess.Popen([self.program, *words], cwd=self.folder, env=self.env,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def load_words(self, *settings, source="in.csv"):
        return ["load", source, self.db.target, "table=t", *settings]

    def load(self, *settings, exit=0, source="in.csv", input=None):
        """Loads into t. Returns the status, with what was said under "said"."""
        done = self.gantry(*self.load_words("--json", *settings, source=source if input is None else "-"), exit=exit,
                           input=input)
        return {**json.loads(done.stdout or "{}"), "said": done.stderr}

    def status(self, job="in.csv"):
        return json.loads(self.gantry("status", job, "--json", exit=None).stdout or "{}")

    def rows(self, query="select * from t order by 1"):
        return self.db.rows(query)

    def count(self, table="t"):
        return self.rows(f"select count(*) from {table}")[0][0]
