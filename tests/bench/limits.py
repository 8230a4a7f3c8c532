"""Figures that have a limit rather than a peer: memory, and the rate that is achieved."""
import sqlite_loads
from rig import ORDERS_COLUMNS, Figure, Rig


def memory_at_ten_times(rig: Rig) -> float:
    source = rig.orders(rig.rows * 10)
    return sqlite_loads.load(rig, source, ORDERS_COLUMNS, rig.rows * 10).mebibytes


def shortfall(rig: Rig, per_second: int, seconds: int) -> float:
    """By two lengths of load, so that starting and ending count for nothing."""
    def load(rows: int) -> float:
        return sqlite_loads.load(rig, rig.orders(rows), ORDERS_COLUMNS, rows, f"rate={per_second}/s").seconds

    return 100 * (1 - seconds / (load(per_second * (seconds + 1)) - load(per_second)))


def figures(rig: Rig) -> list[Figure]:
    return [
        Figure("memory, ten times the orders into SQLite", "MiB", 64, lambda: memory_at_ten_times(rig), runs=1),
        Figure("rate of 60 a minute, shortfall", "%", 2, lambda: shortfall(rig, 1, 5), runs=1),
        Figure("rate of 500,000 a second, shortfall", "%", 2, lambda: shortfall(rig, 500_000, 5), runs=1),
    ]
