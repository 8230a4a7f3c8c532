import json
import os
import signal

from databases import EVERY
from harness import counts, holds, numbered, same, test, until

TABLE = "create table t(id integer, n integer)"


def reload(box, *settings, exit=0, job="in.csv"):
    done = box.gantry("reload", job, "--json", *settings, exit=exit)
    return {**json.loads(done.stdout or "{}"), "said": done.stderr}


@test(on=EVERY)
def what_loads_leaves_the_file_and_the_rest_stays(box):
    box.db.script(TABLE)
    box.write("in.csv", "Report;\nid;n\r\n1;1\r\n2;n/a\r\n3;ten\r\n4\r\n5;n/a")
    box.load("create_suc=true", "create_mes=true", exit=1)
    same(counts(reload(box, exit=1)), (0, 4, 0))
    same(counts(reload(box, "n.null=n/a", exit=1)), (2, 2, 0))
    same(box.read("in.csv.ERR"), "id;n\r\n3;ten\r\n4\r\n")
    holds(box.read("in.csv.MES"), "in.csv:5: n: not an integer", "in.csv:6: 1 field")
    box.write("in.csv.ERR", "id;n\r\n3;10\r\n4;n/a\r\n")
    same(counts(reload(box)), (2, 0, 0))
    same(box.rows(), [(1, 1), (2, None), (3, 10), (4, None), (5, None)])
    same(box.read("in.csv.ERR"), "")
    same(box.read("in.csv.SUC"), "id;n\r\n1;1\r\n2;n/a\r\n5;n/a\n3;10\r\n4;n/a\r\n")
    holds(reload(box)["said"], "no rejects are left")
    same(box.count(), 5)


@test(on=EVERY)
def it_neither_truncates_nor_runs_before_sql(box):
    box.db.script(TABLE + "; create table calls(hook text)")
    box.write("in.csv", numbered(3, bad={2}))
    box.write("job.ini", f"[load t]\nsource = in.csv\ntarget = {box.db.target}\ntable = t\ntruncate = true\n"
                         "before_sql = insert into calls values ('before')\nafter_sql = insert into calls values ('after')\n")
    box.gantry("run", "job.ini", exit=1)
    box.write("job.ini", "this is no longer a control file")
    holds(reload(box, "null=bad", job="job")["said"], "job.ini has changed")
    same(box.rows(), [(1, 1), (2, None), (3, 3)])
    same(box.rows("select * from calls order by 1"), [("after",), ("after",), ("before",)])


@test
def the_same_rejects_load_again_on_another_night(box):
    box.db.script(TABLE)
    for night in (1, 2):
        box.write("in.csv", f"id,n\n{night},1\n9,bad\n")
        box.load(exit=1)
        same(counts(reload(box, "null=bad")), (1, 0, 0))
    same(box.count(), 4)


@test(on=EVERY)
def file_and_line_are_those_of_the_source(box):
    box.db.script("create table t(id integer, n integer, file text, line integer)")
    box.write("a.csv", "id,n\n1,x\n2,2\n3,-\n")
    box.write("b.csv", "id,n\n4,4\n5,y\n6,-\n7,z\n8,z\n")
    box.write("c.csv", "n;id\n-;9\n")
    box.load("file.value=$file", "line.value=$line", source="?.csv", exit=1)
    box.write("?.csv.ERR", "id,n\n1,1\n3,-\n5,yy\n6,-\n8,8\n")
    same(counts(reload(box, "null=-", job="?.csv", exit=1)), (4, 2, 0))
    holds(box.gantry("log", "?.csv").stdout, "no longer clear which record")
    same((box.read("?.csv.ERR"), box.read("?.csv.2.ERR")), ("id,n\n5,yy\n8,8\n", ""))
    box.write("?.csv.ERR", "id,n\n5,5\n")
    reload(box, job="?.csv")
    same(box.rows("select id, file, line from t order by 1"),
         [(1, "a.csv", 2), (2, "a.csv", 3), (3, "a.csv", 4), (4, "b.csv", 2), (5, "b.csv", 3), (6, "b.csv", 4),
          (9, "c.csv", 2)])


@test
def two_rejects_with_stray_quotes_do_not_become_one_row(box):
    box.db.script("create table t(id integer, body text)")
    box.write("in.csv", 'id,body\n1,"open\n2,"fine"\nx,12"\n')
    box.load(exit=1)
    reload(box, exit=1)
    same(box.rows(), [(2, "fine")])
    same(box.read("in.csv.ERR"), 'id,body\n1,"open\nx,12"\n')


@test(on=EVERY)
def a_reload_between_a_stop_and_a_resume_doubles_nothing(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(20, bad={2, 4, 6, 18}))
    box.load("max_rejects=2", "create_suc=true", exit=3)
    same(counts(reload(box, "null=bad")), (2, 0, 0))
    box.gantry("resume", "in.csv", "max_rejects=9", exit=1)
    same(box.read("in.csv.ERR"), "id,n\n6,bad\n18,bad\n")
    same(counts(reload(box)), (2, 0, 0))
    same(box.rows("select count(*), count(distinct id) from t"), [(20, 20)])
    same(sorted(box.read("in.csv.SUC").splitlines()), sorted(box.read("in.csv").splitlines()))


def start_slow_reload(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(3000, bad=range(3000)).replace("7,bad", "7,worse"))
    box.load("max_rejects=unlimited", exit=1)
    started = reload(box, "null=bad", "rate=400/s", "commit_rows=20", "--detach")
    until(lambda: box.count() > 100)
    return started


def check_end(box):
    same(box.rows("select count(*), count(distinct id) from t"), [(2700, 2700)])
    same(box.read("in.csv.ERR"), "id,n\n" + "".join(f"{i},worse\n" for i in range(7, 3000, 10)))


@test(on=EVERY)
def a_stopped_reload_leaves_only_what_is_not_loaded(box):
    start_slow_reload(box)
    holds(reload(box, exit=2)["said"], "still running")
    box.gantry("cmd", "in.csv", "stop")
    box.gantry("wait", "in.csv", exit=5)
    same(box.count() + len(box.read("in.csv.ERR").splitlines()) - 1, 3000)
    box.write("in.csv.ERR", box.read("in.csv.ERR").replace("2999,bad", "2999,1"))
    box.gantry("resume", "in.csv", "rate=unlimited", exit=1)
    check_end(box)


@test(on=EVERY)
def a_killed_reload_goes_on_and_refuses_an_edited_file(box):
    os.kill(start_slow_reload(box)["pid"], signal.SIGKILL)
    box.gantry("wait", "in.csv", exit=4)
    before = box.read("in.csv.ERR")
    box.write("in.csv.ERR", before.replace("id,n\n1,bad", "id,n\n1,1"))
    holds(reload(box, exit=2)["said"], "has changed since a reload of it was cut short")
    box.write("in.csv.ERR", before)
    reload(box, "rate=unlimited", exit=1)
    check_end(box)


@test(on=EVERY, cases={call: (call,) for call in ("rename", "fdatasync", "fsync")})
def a_kill_at_any_step_loses_and_doubles_nothing(box, call):
    for nth in range(1, 40):
        box.db.reset()
        box.db.script(TABLE)
        box.write("in.csv", "id,n\n1,1\n2,bad\n3,worse\n4,bad\n")
        box.load(exit=1)
        calls = "rename,renameat,renameat2" if call == "rename" else call
        under = ["strace", "-f", "-o", "/dev/null", "-e", f"trace={calls}", "-e", f"inject={calls}:signal=KILL:when={nth}"]
        done = box.gantry("reload", "in.csv", "null=bad", under=under, exit=None, env={"LSAN_OPTIONS": "detect_leaks=0"})
        if done.returncode != 1:
            reload(box, "null=bad", exit=1)
        same((box.rows(), box.read("in.csv.ERR")), ([(1, 1), (2, None), (4, None)], "id,n\n3,worse\n"))
        if done.returncode == 1:
            break
    assert nth > 1


@test
def a_dry_run_changes_nothing_and_leaves_no_settings_behind(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(3, bad={2}))
    box.load(exit=1)
    same(counts(reload(box, "null=bad", "--dry-run")), (1, 0, 0))
    same((box.count(), box.read("in.csv.ERR")), (2, "id,n\n2,bad\n"))
    same(counts(reload(box, exit=1)), (0, 1, 0))


@test(cases={
    "no file": (["create_err=false"], 1, None, "create_err=false"),
    "rolled back": (["commit=task", "max_rejects=0"], 3, None, "committed nothing"),
    "header removed": ([], 1, "2,2\n", "must begin with its source's header"),
    "other delimiter": ([], 1, "id;n\n2;2\n", "set delimiter"),
})
def refused(box, settings, exit, edited, says):
    box.db.script(TABLE)
    box.write("in.csv", numbered(3, bad={2}))
    box.write("in.csv.ERR", "id,n\n99,99\n")
    box.load(*settings, exit=exit)
    rows = box.rows()
    if edited:
        box.write("in.csv.ERR", edited)
    holds(reload(box, "null=bad", exit=2)["said"], says)
    same(box.rows(), rows)


@test
def another_loads_rejects_are_not_taken_for_its_own(box):
    box.write("in.csv", numbered(3, bad={2}))
    first = box.load("n.type=integer", exit=1)["run"]
    box.gantry("load", "in.csv", "other.db", "n.type=integer", exit=1)
    holds(reload(box, "null=bad", job=first, exit=2)["said"], "now holds the rejects of run")
    box.write("job.ini", f"[load in.csv]\nsource = in.csv.ERR\ntarget = {box.db.target}\ntable = t\n")
    holds(box.gantry("run", "job.ini", exit=2).stderr, "gantry reload job")


@test
def each_range_reloads_its_own_file(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(400, bad=range(0, 400, 3)))
    runs = [box.load(*span, exit=1)["run"] for span in (["startpart=1", "endpart=4"], ["startpart=5", "endpart=8"])]
    holds(box.gantry("clear").stdout, "cleared 0 runs")
    holds(reload(box, "null=bad")["said"], f"another range has rejects too: gantry reload {runs[0]}")
    reload(box, "null=bad")
    same(box.rows("select count(*), count(distinct id) from t"), [(400, 400)])


@test
def clearing_keeps_what_can_still_be_used(box):
    for name, bad in (("a.csv", ()), ("b.csv", {1}), ("b.csv", {1, 2})):
        box.write(name, numbered(3, bad))
        box.gantry("load", name, "x.db", "n.type=integer", "--again", exit=None)
    reload(box, job="b.csv", exit=1)
    holds(box.gantry("clear").stdout, "cleared 2 runs; kept 2")
    reload(box, "null=bad", job="b.csv")
    holds(box.gantry("clear", "b.csv").stdout, "cleared run")
    box.gantry("load", "a.csv", "y.db", "rate=1", "--detach")
    holds(box.gantry("clear", "a.csv", exit=2).stderr, "still running")


@test
def an_edit_after_a_kill_is_refused_not_cut(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(300, bad=range(2, 301)))
    box.load("max_rejects=10", exit=3)
    pid = box.load("--resume", "max_rejects=999", "rate=100/s", "commit_rows=5", "--detach")["pid"]
    until(lambda: box.read("in.csv.ERR").count("\n") > 20)
    os.kill(pid, signal.SIGKILL)
    box.gantry("wait", "in.csv", exit=4)
    before = box.read("in.csv.ERR")
    box.write("in.csv.ERR", before.replace("\n5,bad", ""))
    holds(box.load("--resume", "max_rejects=999", exit=4)["said"], "has been edited since the load was cut short")
    box.write("in.csv.ERR", before)
    box.load("--resume", "max_rejects=999", exit=1)
    same(box.read("in.csv.ERR"), numbered(300, bad=range(2, 301)).replace("\n1,1", ""))


@test
def a_resume_waits_for_a_reload_that_was_cut_short(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(400, bad=range(2, 401)))
    box.load("max_rejects=300", exit=3)
    pid = reload(box, "null=bad", "rate=100/s", "commit_rows=5", "--detach")["pid"]
    until(lambda: box.count() > 10)
    os.kill(pid, signal.SIGKILL)
    box.gantry("wait", "in.csv", exit=4)
    holds(box.load("--resume", "max_rejects=999", exit=4)["said"], "first finish it")
    reload(box, "null=bad", "rate=unlimited")
    box.load("--resume", "null=bad", exit=1)
    same(box.rows("select count(*), count(distinct id) from t"), [(400, 400)])
