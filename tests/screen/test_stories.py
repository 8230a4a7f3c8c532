"""An operator's night, from the keyboard alone."""
import re

from databases import EVERY, Postgres
from harness import numbered, same, test, until
from screen.terminal import Terminal

ROWS = 60000


def task(box, name, *lines):
    box.db.script(f"create table {name}(id integer, n integer)")
    return "\n".join([f"[load {name}]", f"source = {name}.csv", f"table = {name}", f"target = {box.db.target}", *lines, ""])


@test(on=EVERY)
def two_jobs_are_steered_across_a_lost_terminal(box):
    for name in "abc":
        box.write(f"{name}.csv", numbered(ROWS))
    box.write("sales.ini", "[job]\nparallel = true\nrate = 400/s\n" + task(box, "a") + task(box, "b"))
    box.write("stock.ini", task(box, "c", "rate = 800/s"))
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("No job has run yet")
    terminal.command("run sales.ini")
    terminal.see("> sales")
    terminal.command("run stock.ini")
    terminal.see("> stock", "2 running")
    terminal.press("-")
    terminal.see("c: rate 400/s (was 800/s)")
    terminal.press("j", "j", "j", "S")
    terminal.see(">   b", "b: create_suc true (was false)", "SUC on")
    terminal.press("k", "k", "p")
    terminal.see("1 running  1 paused")
    loaded = box.count("a")
    terminal.close()

    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("1 running  1 paused", "rate 400/s")
    same(box.count("a"), loaded)
    terminal.command("rate=unlimited")
    terminal.see("stock done: 60,000 loaded")
    terminal.type("/sal")
    terminal.press("Enter", "p")
    terminal.see("running (was paused)")
    terminal.command("rate = unlimited")
    assert "stock " not in terminal.see("sales done: 120,000 loaded")
    for name in "abc":
        same(box.rows(f"select count(*), count(distinct id) from {name}"), [(ROWS, ROWS)])
    same(box.read("a.SUC"), None)
    assert box.read("b.SUC").endswith(f"\n{ROWS},{ROWS}\n")


@test(on=EVERY)
def a_load_at_its_reject_limit_ends_with_every_row_once(box):
    box.write("t.csv", numbered(ROWS, bad=range(0, ROWS, 100)).replace("\n55,55\n", "\n55,5 5\n").replace("bad", "n/a"))
    box.write("night.ini", task(box, "t", "max_rejects = 200"))
    terminal = Terminal(box, LSAN_OPTIONS="detect_leaks=1")
    terminal.gantry()
    terminal.see("night.ini")
    terminal.command("run night.ini")
    terminal.see("stopped at the reject limit", "Enter shows the causes")
    terminal.press("Enter")
    terminal.see("200 rejects", '"n/a" ×199, "5 5"', "stop at", "55,5 5", "^^^ n: not an integer")
    terminal.press("a")
    terminal.see("No setting would load that record")
    terminal.press("a")
    terminal.see("t.csv line 101 (2 of 200)", "applied: n.null=n/a")
    terminal.press("p")
    terminal.see("Resume how?")
    terminal.press("1")
    terminal.see("night done: 59,800 loaded, 200 rejected")
    terminal.press("r")
    terminal.see("night reload done: 199 loaded, 1 rejected", "t.csv line 56")
    terminal.press("e")
    terminal.see("correct t.csv line 56")
    terminal.press("Left", "BSpace", "Enter")
    terminal.see("Corrected in t.ERR")
    terminal.press("r")
    terminal.see("Every record has now loaded")
    same(box.rows("select count(*), count(distinct id), count(n) from t"), [(ROWS, ROWS, ROWS - 599)])
    same((box.rows("select n from t where id = 55"), box.read("t.ERR")), ([(55,)], ""))
    terminal.press("4")
    terminal.see("done: 1 loaded")
    terminal.press("1", "D", "y")
    terminal.see("cleared 4 runs", "No job has run yet")
    terminal.press("q")
    terminal.see("exit 0")


@test(on=(Postgres,))
def a_lock_on_the_server_shows_as_a_stall(box):
    box.write("t.csv", numbered(ROWS))
    box.write("night.ini", task(box, "t", "rate = 500/s"))
    box.gantry("run", "night.ini", "--detach")
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("held back by the rate limit")
    terminal.tmux("new-window", "-d", f"psql {box.db.url!r} -c 'begin; lock table t; select pg_sleep(60)'")
    terminal.see("stalled", "held back by a lock")
    box.rows("select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database()"
             " and query like 'begin; lock%'")
    until(lambda: re.search("running.*the rate limit", terminal.screen(), re.S))
