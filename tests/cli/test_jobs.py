"""Control files, hooks, limits, status files and the commands around a job."""
import json
import re
from pathlib import Path

from databases import EVERY
from harness import counts, holds, numbered, same, test

TABLE = "create table t(id integer, n integer)"
ROOT = Path(__file__).resolve().parents[2]


def two_tasks(box, first=numbered(3), extra=""):
    box.db.script(TABLE + "; create table u(id integer, n integer)")
    box.write("jobs/a.csv", first)
    box.write("jobs/b.csv", numbered(2))
    box.write("jobs/night.ini", f"\ufeff[job]\r\ntarget = {box.db.target}\r\n{extra}\r\n"
              "[load one]\r\nsource = a.csv\r\ntable = t\r\n[load two]\r\nsource = b.csv\r\ntable = u\r\n")


@test(on=EVERY)
def tasks_run_in_order_with_their_own_files(box):
    two_tasks(box, numbered(3, bad={2}))
    done = box.gantry("run", "jobs/night.ini", "one:create_mes=true,create_suc=false,TWO:create_suc=true", "--json", exit=1)
    status = json.loads(done.stdout)
    same((status["job"], status["state"], status["exit"], counts(status)), ("night", "done", 1, (4, 1, 0)))
    same([box.read(f"jobs/{name}") for name in ("one.ERR", "one.SUC", "two.ERR", "two.SUC", "two.MES")],
         ["id,n\n2,bad\n", None, "", numbered(2), None])
    holds(box.read("jobs/one.MES"), 'a.csv:3: n: not an integer: "bad"')
    same(box.status("NIGHT"), status)
    same(box.status(status["run"]), status)
    holds(box.gantry("log", "night").stdout, 'a.csv:3: n: not an integer: "bad"')
    holds(box.gantry("jobs").stdout, "night", "done")
    box.gantry("wait", "night", exit=1)


@test(on=EVERY)
def a_mistake_in_any_task_changes_nothing(box):
    two_tasks(box)
    holds(box.gantry("run", "jobs/night.ini", "two:source=gone.csv", exit=2).stderr, "night.ini:7", "gone.csv")
    same((box.count(), box.read("jobs/one.ERR"), box.gantry("jobs", "--json").stdout), (0, None, "[]\n"))


@test(on=EVERY, cases={"stop": ("stop", 0), "continue": ("continue", 2)})
def on_failure(box, choice, second_count):
    two_tasks(box, numbered(3, bad={2}), f"on_failure = {choice}\r\nmax_rejects = 0")
    box.gantry("run", "jobs/night.ini", exit=3)
    same((box.count(), box.count("u")), (1, second_count))
    box.gantry("resume", "night", "null=bad")
    same((box.count(), box.count("u")), (3, 2))


@test
def check_and_dry_run_change_nothing(box):
    box.write("in.csv", numbered(3000, bad=range(2, 1500)))
    box.write("in.csv.ERR", "from before")
    box.write("job.ini", "[load t]\nsource = in.csv\ntarget = new.db\n[columns t]\nn = integer\n")
    holds(box.gantry("check", "job.ini").stderr, "a new table")
    status = box.load("--dry-run", "n.type=integer", "before_sql=create table x(a)", exit=1)
    same(counts(status), (1502, 1498, 0))
    holds(status["said"], "in.csv:3: n: not an integer", "would stop at the reject limit")
    same(sorted(path.name for path in box.folder.iterdir()), ["in.csv", "in.csv.ERR", "job.ini", "state"])
    same(box.read("in.csv.ERR"), "from before")


@test(on=EVERY)
def the_limit_leaves_the_record_for_the_resume(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(9, bad={2, 4, 6}))
    for flags in ((), ("--resume",)):
        status = box.load("max_rejects=2", *flags, exit=3)
        same((status["state"], counts(status), box.read("in.csv.ERR")), ("stopped", (3, 2, 0), "id,n\n2,bad\n4,bad\n"))
        holds(status["said"], "in.csv:7", "n.null=bad")
    same(counts(box.load("max_rejects=2", "--resume", "n.null=bad", exit=1)), (7, 2, 0))


@test(on=EVERY)
def the_limit_counts_what_the_database_refuses(box):
    box.db.script("create table t(id integer primary key, n integer)")
    box.write("in.csv", "id,n\n1,1\n1,2\n2,x\n3,3\n3,4\n4,4\n")
    same(counts(box.load("max_rejects=2", exit=3)), (2, 2, 0))
    same(box.rows(), [(1, 1), (3, 3)])


@test(on=EVERY, cases={"at": ("20%", 10, 1), "over": ("19%", 10, 3), "early": ("1%", 50000, 3)})
def a_percentage_is_of_the_whole_source(box, limit, count, code):
    box.db.script(TABLE)
    box.write("in.csv", numbered(count, bad=range(1, count // 5 + 1)))
    assert box.load(f"max_rejects={limit}", exit=code)["read"] <= 10000
    same(counts(box.load("--resume", "max_rejects=20%", exit=1)), (count * 4 // 5, count // 5, 0))


@test(on=EVERY, cases={
    "replaces": (numbered(2), [], 0, [1, 2]),
    "fails": (numbered(3, bad={3}), ["max_rejects=0"], 3, [0]),
    "loads nothing": (numbered(2, bad={1, 2}), [], 4, [0]),
    "loads nothing in batches": (numbered(2, bad={1, 2}), ["commit=batch", "commit_rows=1"], 4, [0]),
    "fails in batches": (numbered(3, bad={3}), ["commit=batch", "max_rejects=0"], 3, [1, 2]),
    "after_sql fails": (numbered(2), ["after_sql=delete from missing"], 4, [0]),
})
def truncate(box, source, settings, code, ids):
    box.db.script(TABLE + "; insert into t values (0, 0)")
    box.write("in.csv", source)
    status = box.load("truncate=true", "create_suc=true", *settings, exit=code)
    same([row[0] for row in box.rows()], ids)
    same(box.read("in.csv.SUC"), numbered(2) if ids != [0] else "")
    same(status["loaded"], 2 if ids != [0] else 0)
    if "bad" in source and ids == [0]:
        holds(box.read("in.csv.ERR"), ",bad\n")


@test(on=EVERY)
def hooks_run_once_across_resumes(box):
    box.db.script("create table marks(what text)")
    box.write("in.csv", numbered(4, bad={3}))
    box.write("before.sql", f"{TABLE};\n" * (box.db.name != "maria") + "insert into marks values ('before');\n")
    if box.db.name == "maria":  # it would commit at that
        box.db.script(TABLE)
    hooks = ["before_sql=@before.sql", "after_sql=insert into marks values ('after'); delete from later"]
    box.load(*hooks, "max_rejects=0", exit=3)
    holds(box.load(*hooks, "--resume", exit=4)["said"], "after_sql", "later")
    same(box.count(), 3)
    box.db.script("create table later(a integer)")
    for _ in range(2):
        box.load(*hooks, "--resume", exit=1)
    same((box.count(), box.rows("select * from marks order by 1")), (3, [("after",), ("before",)]))


@test(cases={"syntax": ("delet from t", "syntax"), "commit": ("delete from t; commit", "COMMIT")})
def a_wrong_hook_is_refused_before_the_load(box, sql, word):
    box.db.script(TABLE)
    box.write("in.csv", numbered(2))
    holds(box.load(f"after_sql={sql}", exit=2)["said"], "after_sql", word)
    same(box.count(), 0)


@test
def status_files_are_overwritten_but_never_a_source(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(2))
    box.write("out/in.csv.ERR", numbered(5))
    box.load("status_dir=out", "create_mes=true")
    same((box.read("out/in.csv.ERR"), box.read("out/in.csv.MES")), ("", ""))
    box.write("t.ERR", numbered(5))
    box.write("job.ini", f"[load t]\nsource = ./t.ERR\ntable = t\ntarget = {box.db.target}\n")
    holds(box.gantry("run", "job.ini", exit=2).stderr, "reload")
    same(box.read("t.ERR"), numbered(5))


@test
def outside_text_never_reaches_the_terminal_raw(box):
    box.db.script(TABLE)
    name = "a\033[2J.csv"
    box.write(name, "id,n\n1,\033]0;x\007\n")
    said = box.load("create_mes=true", source=name, exit=1)["said"]
    said += box.gantry("jobs").stdout + box.gantry("log", "a\\x1b[2J.csv").stdout + box.read(name + ".MES")
    assert "\033" not in said and "\\x1b]0;x\\x07" in said, said


@test
def a_run_is_private_and_keeps_no_password(box):
    two_tasks(box, extra="; target = postgresql://u:hunter2@db/x")
    box.gantry("run", "jobs/night.ini")
    for path in (box.folder / "state/gantry").rglob("*"):
        same((path.name, path.stat().st_mode & 0o077), (path.name, 0))
        assert path.is_dir() or b"hunter2" not in path.read_bytes()


@test(cases={" ".join(words): (words, says) for words, says in [
    (["lod"], "did you mean load"),
    (["load", "in.csv"], "usage"),
    (["load", "in.csv", "x.db", "--detatch"], "--detach"),
    (["load", "in.csv", "x.db", "--resume", "--again"], "not both"),
    (["load", "in.csv", "x.db", "other.csv"], "key=value"),
    (["load", "in.csv", "x.db", "create_suc=TRUE"], "true or false"),
    (["load", "in.csv", "x.db", "other:rate=5"], "the tasks are: in.csv"),
    (["load", "gone.csv", "x.db"], "gone.csv"),
    (["load", "in.csv", "in.csv"], "both"),
    (["load", "in.csv", "job.ini"], "not a database"),
    (["load", "in.csv", "no/folder.db", "--detach"], "no/folder.db"),
    (["load", "in.csv", "x.db", "table=gantry_ledger"], "ledger"),
    (["run", "in.csv"], "in.csv:1"),
    (["status", "nothing"], "no job"),
    (["cmd", "nothing", "pause"], "no job"),
    ([], "terminal"),
]})
def refusals_say_why(box, words, says):
    box.write("in.csv", numbered(300))
    box.write("job.ini", "[job]\n" * 100)
    holds(box.gantry(*words, exit=2).stderr, says)
    assert not (box.folder / "x.db").exists()


@test
def the_manual_covers_every_command_and_key(box):
    keys = re.findall(r"^[ *] ([a-z_]+) ", box.gantry("help", "settings").stdout, re.M)
    commands = re.findall(r"^  gantry ([a-z]+) ", box.gantry("help").stdout, re.M)
    assert len(keys) > 30 and len(commands) > 9
    holds((ROOT / "man/gantry.ini.5").read_text(), *(f"Ic {key}" for key in keys))
    holds((ROOT / "man/gantry.1").read_text(), *(f"Cm {command}" for command in commands))



