"""Jobs in the background, and commands to them."""
import os
import signal

from databases import EVERY
from harness import counts, holds, numbered, same, test, until

TABLE = "create table t(id integer, n integer)"
ROWS = 100000


def slow_job(box, *settings, bad=()):
    box.db.script(TABLE)
    box.write("in.csv", numbered(ROWS, bad))
    status = box.load("--detach", "rate=200/s", *settings)
    same((status["state"], status["exit"], status["tasks"][0]["rate_per_min"]), ("running", None, 12000))
    return status


def cmd(box, *words, exit=0):
    done = box.gantry("cmd", "in.csv", *words, exit=exit)
    return done.stdout + done.stderr


def advance(box):
    """Waits until more is committed, and returns how much that is."""
    before = box.status()["read"]
    until(lambda: cmd(box, "checkpoint") and box.status()["read"] > before)


def finish(box, exit=0):
    cmd(box, "rate=unlimited")
    box.gantry("wait", "in.csv", exit=exit)


@test(on=EVERY)
def a_slow_load_commits_as_it_goes_and_speeds_up_when_told(box):
    slow_job(box, "command_id=Inflow")
    until(lambda: box.count() > 0)
    holds(cmd(box, "inflow", "rate=100"), "100/min", "was 200/s")
    same(box.status()["tasks"][0]["rate_per_min"], 100)
    holds(box.gantry("cmd", "IN.CSV,APPL=Inflow", "RATE=20KB/s").stdout, "20KB/s")
    same(box.status()["tasks"][0]["rate_per_min"], None)
    until(lambda: box.status()["tasks"][0]["held_back"] == "the rate limit")
    finish(box)
    same(box.count(), ROWS)
    holds(box.gantry("log", "in.csv").stdout, "rate 100/min (was 200/s)")
    holds(cmd(box, "pause", exit=2), "not running")


@test
def a_wrong_command_changes_nothing(box):
    slow_job(box, "command_id=Inflow")
    holds(cmd(box, "other", "pause", exit=2), "in.csv (Inflow)")
    holds(cmd(box, "rate=5,delimiter=;", exit=2), "cannot change", "max_rejects")
    holds(cmd(box, "rate=5,create_suc=yes", exit=2), "true or false")
    holds(cmd(box, "faster", exit=2), "pause")
    holds(box.gantry("cmd", "nightly", "pause", exit=2).stderr, "in.csv")
    same(box.status()["tasks"][0]["rate_per_min"], 12000)


@test(on=EVERY)
def a_pause_commits_and_holds_no_lock(box):
    slow_job(box)
    advance(box)
    holds(cmd(box, "pause"), "paused (was running)")
    status = box.status()
    same((status["state"], status["loaded"]), ("paused", box.count()))
    box.db.script("update t set n = n")
    holds(cmd(box, "rate=unlimited") + cmd(box, "checkpoint"), "checkpoint at")
    same(box.count(), status["loaded"])
    cmd(box, "resume")
    box.gantry("wait", "in.csv")
    same(box.count(), ROWS)


@test(on=EVERY)
def a_status_file_covers_the_records_between_its_switches(box):
    slow_job(box)
    marks = []
    for value in ("true", "false", "true"):
        advance(box)
        cmd(box, "pause")
        marks.append(box.status()["read"])
        cmd(box, f"create_suc={value}")
        cmd(box, "resume")
    finish(box)
    lines = numbered(ROWS).splitlines(keepends=True)
    same(box.read("in.csv.SUC"), "".join(lines[:1] + lines[marks[0] + 1:marks[1] + 1] + lines[marks[2] + 1:]))
    holds(box.gantry("log", "in.csv").stdout, f"in.csv.SUC covers the records from line {marks[0] + 2:,} on")


@test(on=EVERY, cases={"command": (None,), "SIGINT": (signal.SIGINT,), "SIGTERM": (signal.SIGTERM,),
                       "SIGKILL": (signal.SIGKILL,)})
def live_values_outlast_a_stop(box, ending):
    pid = slow_job(box, bad={ROWS})["pid"]
    cmd(box, "create_mes=true,rate=300/s")
    advance(box)
    if ending:
        os.kill(pid, ending)
    else:
        holds(cmd(box, "stop"), "stopped (was running)")
        same(box.status()["state"], "stopped")
    box.gantry("wait", "in.csv", exit=4 if ending == signal.SIGKILL else 5)
    same(box.status()["state"], "dead" if ending == signal.SIGKILL else "stopped")
    same(box.load("--detach", "--resume", "rate=200/s")["tasks"][0]["rate_per_min"], 18000)
    cmd(box, "stop")
    same(counts(box.load("--resume", "rate=unlimited", exit=1)), (ROWS - 1, 1, 0))
    same(box.count(), ROWS - 1)
    holds(box.read("in.csv.MES"), f"in.csv:{ROWS + 1}:")


@test(on=EVERY)
def a_stop_rolls_back_all_or_nothing(box):
    slow_job(box, "commit=task")
    until(lambda: box.status()["tasks"][0]["pending"]["loaded"] > 0)
    holds(cmd(box, "checkpoint"), "all or nothing")
    cmd(box, "stop")
    same((counts(box.status()), box.count()), ((0, 0, 0), 0))


@test
def a_waiting_task_takes_commands_too(box):
    box.write("in.csv", numbered(ROWS))
    box.write("two.ini", f"[job]\ntarget = {box.db.target}\nsource = in.csv\nrate = 100/s\n"
              "[load a]\ntable = a\n[load b]\ntable = b\n")
    box.gantry("run", "two.ini", "--detach")
    holds(box.gantry("cmd", "two", "b", "pause").stdout, "when its turn comes")
    box.gantry("cmd", "two", "rate=unlimited,b:create_suc=true")
    until(lambda: [task["state"] for task in box.status("two")["tasks"]] == ["done", "paused"])
    holds(box.gantry("cmd", "two", "a", "rate=5", exit=2).stderr, "has ended")
    box.gantry("cmd", "two", "resume")
    box.gantry("wait", "two")
    same((box.read("a.SUC"), box.read("b.SUC")), (None, numbered(ROWS)))


@test(on=EVERY)
def a_running_load_keeps_others_off_its_file_and_status_files(box):
    slow_job(box)
    advance(box)
    for flag in ("--resume", "--again"):
        holds(box.load(flag, exit=2)["said"], "another job")
    box.write("other/in.csv", "id,n\n0,0\n")
    holds(box.load(source="other/in.csv", exit=2)["said"], "in.csv.ERR")


@test
def a_locked_database_is_waited_for_and_a_stop_ends_the_wait(box):
    slow_job(box)
    cmd(box, "pause")
    other = box.db.connect()
    box.callback(other.close)
    other.execute("begin immediate")
    cmd(box, "resume")
    until(lambda: box.status()["tasks"][0]["held_back"] == "a lock")
    cmd(box, "stop")
    box.gantry("wait", "in.csv", exit=5)
    box.load("--detach", "--resume", "rate=unlimited")
    other.execute("rollback")
    box.gantry("wait", "in.csv")
    same(box.count(), ROWS)


@test(on=EVERY)
def a_source_that_changes_fails_the_load(box):
    slow_job(box)
    with open(box.folder / "in.csv", "a") as source:
        source.write("0,0\n")
    holds(box.gantry("wait", "in.csv", exit=4).stdout, "changed")


@test
def a_deep_state_folder_still_has_a_socket(box):
    box.env["XDG_STATE_HOME"] = str(box.folder / ("deep" * 40))
    slow_job(box)
    finish(box)
