"""How quickly the console answers, and what it costs, on a pseudo-terminal."""
import fcntl
import json
import os
import pty
import select
import shutil
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import sqlite_loads
from rig import ORDERS_COLUMNS, Comparison, Figure, Rig, Timing

PATIENCE = 30


class Console:
    def __init__(self, rig: Rig, state: Path) -> None:
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [rig.build / "gantry"], stdin=slave, stdout=slave, stderr=slave, cwd=rig.folder,
            env={**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", "XDG_STATE_HOME": str(state)})
        os.close(slave)

    def read(self, seconds: float) -> bytes:
        return os.read(self.master, 1 << 16) if select.select([self.master], [], [], seconds)[0] else b""

    def answer(self, keys: str, awaited: str) -> float:
        """Milliseconds from the keys to the text."""
        start = time.perf_counter()
        os.write(self.master, keys.encode())
        seen = b""
        while awaited.encode() not in seen:
            seen += self.read(1)
            if time.perf_counter() > start + PATIENCE:
                raise SystemExit(f"the console did not show {awaited!r}")
        return (time.perf_counter() - start) * 1000

    def idle(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            self.read(end - time.perf_counter() + 0.001)

    def cpu_seconds(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0]) / 1e9


@contextmanager
def console(rig: Rig, state: Path) -> Iterator[Console]:
    opened = Console(rig, state)
    try:
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.master)


def gantry(rig: Rig, state: Path, *words: str | Path) -> str:
    return subprocess.run([rig.build / "gantry", *words], cwd=rig.folder, capture_output=True, text=True,
                          env={**os.environ, "XDG_STATE_HOME": str(state)}).stdout


@contextmanager
def under_full_load(rig: Rig) -> Iterator[tuple[Console, Path]]:
    """A console on a job of ten loads of the orders, and that job's status file."""
    state = rig.folder / "busy"
    target = sqlite_loads.fresh_database(rig, ORDERS_COLUMNS)
    subprocess.run(["sqlite3", target, *(f"create table t{i}({ORDERS_COLUMNS})" for i in range(10))], check=True)
    tasks = "".join(f"[load t{i}]\ntable = t{i}\n" for i in range(10))
    (rig.folder / "busy.ini").write_text(f"[job]\nsource = {rig.orders(rig.rows)}\ntarget = {target}\n{tasks}")
    run = json.loads(gantry(rig, state, "run", "busy.ini", "--detach", "--json"))["run"]
    try:
        with console(rig, state) as opened:
            opened.answer("", "held back by")
            yield opened, state / "gantry/runs" / run / "status.json"
        if json.loads(gantry(rig, state, "status", run, "--json"))["state"] != "running":
            raise SystemExit("the load ended before the measurement did")
    finally:
        gantry(rig, state, "cmd", run, "stop")
        gantry(rig, state, "wait", run)


def key_echo(rig: Rig) -> float:
    with under_full_load(rig) as (opened, _):
        opened.answer(":", "cancel")
        times = []
        for letter in "αβγδεζηθικλμνξοπρστυφχψωабвгдежзиклмнопр":
            opened.idle(0.037)
            times.append(opened.answer(letter, letter))
    return max(times)


def command_effect(rig: Rig) -> float:
    """Until the job's status shows the value, which it does once the stream has obeyed."""
    with under_full_load(rig) as (opened, status):
        times = []
        for limit in range(5000, 5015):
            opened.idle(0.037)
            start = time.perf_counter()
            os.write(opened.master, f":max_rejects={limit}\r".encode())
            while f'"{limit}"' not in status.read_text() and time.perf_counter() < start + PATIENCE:
                opened.read(0.001)
            times.append((time.perf_counter() - start) * 1000)
    return statistics.quantiles(times, n=10, method="inclusive")[-1]


def past_runs(rig: Rig) -> Path:
    state = rig.folder / "past"
    for number in range(0 if state.exists() else 500):
        gantry(rig, state, "load", rig.orders(10), "past.db", "--again", f"name={'later' if number else 'EARLIEST'}")
    return state


def opening_past_runs(rig: Rig) -> float:
    """From the start of the program until the oldest run is on the screen."""
    with console(rig, past_runs(rig)) as opened:
        opened.answer("", "later")
        opened.answer("/earl", "EARLIEST")
        return (time.perf_counter() - opened.started) * 1000


def idle_share(rig: Rig) -> float:
    with console(rig, past_runs(rig)) as opened:
        opened.idle(1)
        before = opened.cpu_seconds()
        opened.idle(5)
        return (opened.cpu_seconds() - before) / 5 * 100


def opening_rejects(rig: Rig, until_still: bool) -> float:
    """The counts on the screen move until the whole journal has been read."""
    state = rig.folder / "rejected"
    if not state.exists():
        gantry(rig, state, "load", rig.orders(1_000_000), "rejected.db", "status.type=integer", "max_rejects=unlimited")
    with console(rig, state) as opened:
        opened.answer("", "1,000,000")
        start = time.perf_counter()
        shown = opened.answer("2", "not an integer")
        while until_still and opened.read(0.06):
            shown = (time.perf_counter() - start) * 1000
        return shown


def previewing(rig: Rig) -> float:
    """The file is orders and then a hole, which a preview that read on would have to cross."""
    source = rig.folder / "huge.csv"
    shutil.copy(rig.orders(100_000), source)
    os.truncate(source, 10 << 30)
    (rig.folder / "huge.ini").write_text("[load huge]\nsource = huge.csv\ntarget = huge.db\n")
    with console(rig, rig.folder / "previewing") as opened:
        opened.answer("", "No job")
        return opened.answer(":edit huge.ini\r", "a sample of")


def watched_load(rig: Rig) -> Timing:
    with console(rig, rig.folder / "state") as opened:
        watching = True

        def drain() -> None:
            while watching:
                opened.read(0.1)

        reader = Thread(target=drain)
        reader.start()
        timing = unwatched_load(rig)
        watching = False
        reader.join()
    return timing


def unwatched_load(rig: Rig) -> Timing:
    time.sleep(0.2)
    timing = sqlite_loads.load(rig, rig.orders(rig.rows), ORDERS_COLUMNS, rig.rows)
    shutil.rmtree(rig.folder / "state/gantry/runs")
    return timing


def comparisons(rig: Rig) -> list[Comparison]:
    return [Comparison("SQLite load, a console watching", "gantry without one", "sqlite3", 1 / 1.02,
                       lambda: watched_load(rig), lambda: unwatched_load(rig), repeats=3)]


def figures(rig: Rig) -> list[Figure]:
    return [
        Figure("console: key echo under load, worst of 40", "ms", 30, lambda: key_echo(rig)),
        Figure("console: command under load, 9th decile", "ms", 100, lambda: command_effect(rig)),
        Figure("console: idle, with 500 past runs", "% of a core", 1, lambda: idle_share(rig)),
        Figure("console: open 500 past runs", "ms", 200, lambda: opening_past_runs(rig)),
        Figure("console: a million rejects, first shown", "ms", 200, lambda: opening_rejects(rig, False)),
        Figure("console: a million rejects, all counted", "ms", 200, lambda: opening_rejects(rig, True)),
        Figure("console: preview of a 10 GB file", "ms", 200, lambda: previewing(rig)),
    ]
