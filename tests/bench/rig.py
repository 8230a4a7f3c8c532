"""What every comparison needs: inputs, a scratch folder and a stopwatch."""
import json
import os
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ORDERS_COLUMNS = ("id bigint, customer integer, ordered timestamp, shipped date, quantity integer, "
                  "price numeric(10,2), weight double precision, status text, paid boolean, note text")


@dataclass(frozen=True)
class Timing:
    seconds: float
    mebibytes: float
    output: str = ""


@dataclass(frozen=True)
class Comparison:
    work: str
    peer_name: str
    needs: str  # a program
    target: float  # the peer's time over gantry's
    ours: Callable[[], Timing]
    peer: Callable[[], Timing]
    repeats: int = 1


@dataclass(frozen=True)
class Figure:
    work: str
    unit: str
    limit: float
    measure: Callable[[], float]
    runs: int = 0  # by default, the rig's


def expect(got: object, wanted: object, what: str) -> None:
    if got != wanted:
        raise SystemExit(f"{what}: got {got}, expected {wanted}")


class Rig(ExitStack):
    def __init__(self, build: Path, folder: Path, rows: int, runs: int) -> None:
        super().__init__()
        self.build, self.folder, self.rows, self.runs = build, folder, rows, runs

    def orders(self, rows: int, bad_one_in: int = 0) -> Path:
        path = self.folder / f"orders-{rows}-{bad_one_in}.csv"
        if not path.exists():
            with path.open("wb") as out:
                subprocess.run([self.build / "tests/bench/make_orders", str(rows), str(bad_one_in)],
                               stdout=out, check=True)
        return path

    def time(self, *command: str | Path) -> Timing:
        # GNU time forks from a small process, so the peak memory is the command's own.
        peak = self.folder / "peak"
        os.sync()
        start = time.perf_counter()
        done = subprocess.run(["time", "-q", "-f", "%M", "-o", peak, *command], cwd=self.folder, text=True,
                              capture_output=True, env={**os.environ, "XDG_STATE_HOME": str(self.folder / "state")})
        seconds = time.perf_counter() - start
        if done.returncode > 1:
            raise SystemExit(f"{command[0]} failed: {done.stderr}")
        return Timing(seconds, int(peak.read_text()) / 1024, done.stdout)

    def gantry(self, source: Path, target: str | Path, *settings: str) -> tuple[Timing, dict[str, Any]]:
        timing = self.time(self.build / "gantry", "load", source, target, "table=t", "--json", *settings)
        return timing, json.loads(timing.output)
