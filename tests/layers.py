"""Fails if a file includes a header from a layer that it may not depend on."""
import re
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
# Each may use those on later lines. Those on one line are peers, and may not use each other.
LAYERS = [["src"], ["ui"], ["cli"], ["job"], ["plan", "run"], ["db", "io", "control"], ["format"], ["base", "gantry"]]
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names}
TERMINAL_HEADERS = ("curses.h", "ncurses.h", "histedit.h", "term.h")
DRIVER_HEADERS = ("libpq-fe.h", "mysql.h", "sqlite3.h", "db/postgres.h", "db/maria.h", "db/sqlite.h")


def is_allowed(layer: str, header: str, is_own: bool) -> bool:
    if header in TERMINAL_HEADERS or header in DRIVER_HEADERS:
        return layer == ("ui" if header in TERMINAL_HEADERS else "db")
    used = header.split("/")[0]
    return not is_own or used == layer or (RANKS[used] > RANKS[layer] and (layer, used) != ("ui", "job"))


def main() -> int:
    faults = [f"{path.relative_to(TOP)} may not include {header}"
              for path in [*TOP.glob("src/**/*.[ch]"), *TOP.glob("ui/*.[ch]")]
              for quote, header in re.findall(r'^#include (["<])(.*)[">]', path.read_text(), re.M)
              if not is_allowed(path.parent.name, header, quote == '"')]
    print("\n".join(faults) or "dependencies point one way")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
