import os
import re
import time
from pathlib import Path

from harness import holds, numbered, same, test, until
from screen.terminal import Terminal

ROWS = 100000


def console_with_job(box, **env):
    box.db.script("create table t(id integer, n integer)")
    box.write("in.csv", numbered(ROWS, bad={2, 3}))
    box.write("night.ini", f"[load orders]\nsource = in.csv\ntarget = {box.db.target}\ntable = t\nrate = 300/s\n")
    terminal = Terminal(box, **env)
    terminal.gantry()
    terminal.see("No job has run yet", "night.ini")
    terminal.command("run night.ini")
    terminal.see("1 running", "rate 300/s", "rejects 2 of 1,000")
    return terminal


@test
def the_demo_runs_and_speeds_up_when_told(box):
    terminal = Terminal(box, LSAN_OPTIONS="detect_leaks=1")
    terminal.gantry("demo")
    screen = terminal.see("running", "rate=unlimited", "held back by the rate limit")
    same(re.findall(r"(\d) [█-▏·]+ +\d+%", screen), list("15263748"))
    terminal.command("rate=unlimited")
    terminal.see("rate unlimited (was 10,000/s)", "done", "100%", "1,500,000 read")
    terminal.press("Enter")
    terminal.see("quantity: not an integer", '"n/a" ×')
    terminal.press("q", "q")
    terminal.see("exit 0")


@test
def a_job_is_launched_steered_stopped_and_resumed(box):
    terminal = console_with_job(box)
    terminal.press("p")
    terminal.see("paused (was running)")
    terminal.command("create_suc=true")
    terminal.see("SUC on")
    terminal.command("resume")
    terminal.see("running (was paused)")
    terminal.press("+")
    terminal.see("rate 600/s (was 300/s)")
    terminal.press("s")
    terminal.see("Stop night?")
    terminal.press("Enter")
    terminal.see("Nothing was done", "1 running")
    terminal.command("stop")
    terminal.see("Stop night?")
    terminal.press("y")
    terminal.see("stopped by the operator", ": command")
    terminal.press("+")
    terminal.see("night is not running (stopped); p resumes it")
    terminal.command("resume rate=unlimited")
    terminal.see("done", "99,998 loaded")
    same(box.count(), ROWS - 2)


@test
def an_answer_waits_behind_a_question(box):
    terminal = console_with_job(box)
    terminal.command("wait")
    terminal.see("waiting for an answer")
    terminal.command("cmd night,APPL=orders,stop")
    terminal.see("Stop night: orders?")
    box.gantry("cmd", "night", "rate=unlimited")
    terminal.see("99,998 loaded", "Stop night: orders?")
    terminal.press("n")
    terminal.see("night: done with rejects")


@test
def the_latest_ending_is_told_however_many_came_before(box):
    box.write("in.csv", numbered(1000))
    for name in "abcde":
        box.write(f"{name}.ini", f"[load t]\nsource = in.csv\ntarget = {name}.db\nrate = 1/s\ncreate_err = false\n")
        box.gantry("run", f"{name}.ini", "--detach")
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("5 running")
    for name in "abcde":
        box.gantry("cmd", name, "stop")
        terminal.see(f"{name} stopped: ")


@test
def a_pipes_settings_fit_and_the_filter_takes_the_state_as_shown(box):
    box.write("in.csv", numbered(2))
    os.mkfifo(box.folder / "feed")
    box.load("--dry-run")
    box.gantry(*box.load_words("--detach", source="feed"))
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("no data yet", "rejects 0, at most 1,000 an hour", "ERR on  SUC off  MES off")
    terminal.type("/dry run")
    terminal.wait(lambda screen: "> in.csv" in screen and "feed" not in screen)


@test
def the_load_outlives_its_terminal(box):
    terminal = console_with_job(box)
    terminal.close()
    before = box.count()
    until(lambda: box.count() > before)
    same(box.status("night")["state"], "running")
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("night", "1 running")


@test
def the_pane_edits_remembers_and_cancels(box):
    terminal = console_with_job(box)
    terminal.type(":ate=5X")
    terminal.press("BSpace", "Home", "r", "End")
    terminal.type("0/s")
    before = re.search(r"> night.*", terminal.see(":rate=50/s"))[0]
    terminal.wait(lambda screen: before not in screen and ":rate=50/s" in screen)
    terminal.press("Enter")
    terminal.see("rate 50/s (was 300/s)")
    for cancel in ("Escape", "C-c"):
        terminal.type(":pause")
        terminal.see(":pause")
        terminal.press(cancel)
        terminal.see("q quit")
    terminal.command("filter night")
    terminal.see("filter takes nothing after it")
    terminal.command("paus")
    terminal.see("did you mean pause?", "running")
    terminal.command("load in.csv postgresql://u:hunter2@/x?port=1")
    terminal.wait(lambda screen: "did you mean" not in screen)
    terminal.press("q")
    terminal.see("exit 0", "1 job goes on")
    assert "hunter2" not in box.read("state/gantry/history")
    terminal.gantry()
    terminal.see("q quit")
    terminal.press(":", "Up", "Up", "Up", "Up")
    terminal.see(":rate=50/s")


@test
def editrc_selects_the_keys_of_vi(box):
    box.write(".editrc", "bind -v\n")
    terminal = console_with_job(box)
    terminal.type(":xrate=5y0/s")
    terminal.press("Left", "Left", "Left", "BSpace", "Escape")
    terminal.see(":xrate=50/s", "^C cancel")
    time.sleep(0.1)  # or curses would take the next key for part of a sequence
    terminal.press("0", "x", "Enter")
    terminal.see("rate 50/s (was 300/s)")


@test
def pasted_text_never_submits(box):
    terminal = console_with_job(box)
    terminal.tmux("set-buffer", "stop\ny\n")
    terminal.tmux("paste-buffer", "-p")
    terminal.see(":stop y", "running")


@test
def it_survives_any_size_and_a_suspension(box):
    terminal = console_with_job(box)
    terminal.press("s", "y")
    terminal.see("stopped by the operator")
    modes = {"Jobs": ("1",), "Rejects": ("2",), "fields": ("Enter",), "bytes": ("x",), "correct": ("e",),
             "log": ("C-c", "4"), "help": ("?",), "filter": ("/", "j"), "question": ("C-c", "1", "d"),
             "guide": ("n", "n"), "guide's preview": ("Enter",), "typing": ("C-c", "C-c", "1", "e"),
             "editor": ("Escape",), "pane": ("1", ":", "x")}
    for keys in modes.values():
        terminal.press(*keys)
        for width, height in ((1, 1), (2, 2), (7, 3), (12, 5), (30, 6), (45, 9), (200, 60), (80, 24)):
            terminal.tmux("resize-window", "-x", str(width), "-y", str(height))
            if width >= 30:
                terminal.wait(lambda screen: "─" * width in screen and "gantry  " in screen)
            else:
                time.sleep(0.05)  # nothing on so small a screen tells that it has been drawn
    terminal.press("C-z")
    terminal.see("Stopped")
    terminal.type("fg")
    terminal.press("Enter")
    terminal.see(":x", "stopped by the operator")


@test
def the_pane_completes_everything(box):
    box.write("my data/été.csv", numbered(1))
    terminal = console_with_job(box)
    for typed, completed in {
        "checkp": "checkpoint", "create_s": "create_suc=", "create_suc=t": "create_suc=true", "ord": "orders:",
        "rate=1,orders:max": "rate=1,orders:max_rejects=", "status n": "status night", "run n": "run night.ini",
        "cmd night o": "cmd night orders", "load my": "load my\\ data/", "load 'my data/": "load 'my data/été.csv'",
        "run night.ini --dr": "run night.ini --dry-run", "run night.ini ord": "run night.ini orders:",
        "load a b OPERATION=ups": "load a b OPERATION=upsert", "reload night n.ty": "reload night n.type=",
        "help sett": "help settings",
    }.items():
        terminal.type(":" + typed)
        terminal.press("Tab")
        terminal.wait(lambda screen: re.search(f"^ :{re.escape(completed)} ?$", screen, re.M))
        terminal.press("C-c")
    terminal.type(":create_")
    terminal.press("Tab")
    terminal.see("create_err=  create_mes=  create_suc=")


@test
def a_truncate_needs_the_tables_name(box):
    box.db.script("create table t(id integer, n integer); insert into t values (7, 7)")
    box.write("in.csv", numbered(2))
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("No job")
    for typed, outcome, rows in (("y", "nothing was done", [(7, 7)]), ("t", "done: 2 loaded", [(1, 1), (2, 2)])):
        terminal.command("load in.csv target.db table=t truncate=true")
        terminal.see("delete every row of t in target.db")
        terminal.type(typed)
        terminal.press("Enter")
        terminal.see(outcome)
        same(box.rows(), rows)


@test
def the_help_and_the_manual_name_every_action(box):
    terminal = Terminal(box, height=120)
    terminal.gantry()
    terminal.see("No job")
    terminal.press("?")
    names = re.findall(r"^   .{11} ([a-z-]+) +\w", terminal.see("Typing in"), re.M)
    assert {"toggle", "reload", "apply", "undo"} <= set(names)
    manual = (Path(__file__).parents[2] / "man/gantry-console.7").read_text()
    same([name for name in names if f"Cm {name}" not in manual], [])


@test
def plain_terminals_get_ascii_and_no_colour(box):
    terminal = console_with_job(box, LC_ALL="C", NO_COLOR="1")
    box.write("é\033[31m.csv", numbered(1))
    box.gantry("load", "é\033[31m.csv", "other.db")
    screen = terminal.see("\\u00e9\\x1b[", "####")
    assert screen.isascii() and not re.search(r"\033\[[0-9;]*3[1-7]m", terminal.screen("-e")), screen


@test
def a_foreground_load_shows_a_bar_and_stops_on_control_c(box):
    box.write("in.csv", numbered(ROWS))
    terminal = Terminal(box)
    terminal.gantry(*box.load_words("rate=2000/s"))
    terminal.see("[#", "left")
    terminal.press("C-c")
    holds(terminal.see("exit 5"), "gantry resume in.csv")
