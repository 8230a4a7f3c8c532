"""Arrays of instances, under a real Slurm and by hand."""
import atexit
import functools
import os
import re
import signal
import threading
import time

from databases import EVERY, Maria, Postgres
from harness import DIRTY_TABLE, counts, dirty, holds, numbered, same, test, until
from screen.terminal import Terminal
from slurm_cluster import Cluster

STARTING = threading.Lock()


@functools.cache
def shared_cluster():
    cluster = Cluster()
    atexit.register(cluster.close)
    return cluster


def join(box):
    with STARTING:
        cluster = shared_cluster()
    box.env["SLURM_CONF"] = cluster.env["SLURM_CONF"]
    return cluster


def write_job(box, more=""):
    box.db.script("create table marks(what text, n integer)")
    box.write("night.ini", f"[load t]\nsource = in.csv\ntarget = {box.db.target}\ntable = t\n{more}\n"
              "before_sql = insert into marks values ('before', 0)\nafter_sql = insert into marks select 'after', count(*) from t\n")


def instances(box):
    return [box.status(f"night.{i}") for i in (1, 2, 3)]


def all_are(box, state):
    return until(lambda: all(run.get("state") == state for run in instances(box)) and instances(box), lambda: instances(box))


@test(on=(Postgres,))
def an_array_is_one_job_and_survives_a_requeue(box):
    cluster = join(box)
    source, rows, _, rejected = dirty(9, 60000)
    box.write("in.csv", source)
    box.db.script(DIRTY_TABLE + "; insert into t values (0, 0, 'old')")
    write_job(box, "truncate = true\nmax_rejects = unlimited\nrate = 300/s")
    secret = box.db.target.replace("postgres@", "postgres:hunter2@")
    box.gantry("run", "night.ini", "--slurm", "3", f"target={secret}", "--detach")
    job = until(lambda: re.search(r"Slurm job (\d+)", box.gantry("log", "night").stdout))[1]
    all_are(box, "running")
    script = cluster.run("scontrol", "write", "batch_script", job, "-")
    assert "--instance" in script and "hunter2" not in script, script

    terminal = Terminal(box)
    terminal.gantry()
    assert "night.1" not in terminal.see("1 running", "instances 3 of 3")
    terminal.command("rate=900/s")
    until(lambda: [run["tasks"][0]["rate"] for run in instances(box)] == ["900/s"] * 3)
    before, started = box.count(), time.monotonic()
    until(lambda: box.count() > before + 1500)
    terminal.press("p")
    paused = all_are(box, "paused")
    assert box.count() - before < 900 * (time.monotonic() - started + 1.5), "the rate is for the whole job"
    until(lambda: box.status("night")["state"] == "paused" and box.status("night")["loaded"] == box.count())

    os.kill(paused[1]["pid"], signal.SIGKILL)
    cluster.run("scontrol", "requeue", f"{job}_2")
    until(lambda: (run := box.status("night.2"))["pid"] != paused[1]["pid"] and run["state"] == "paused")
    terminal.command("rate=unlimited")
    terminal.see("unlimited")
    terminal.press("p")
    box.gantry("wait", "night", exit=1)
    same((box.rows(), counts(box.status("night"))[0]), (rows, len(rows)))
    same(box.rows("select * from marks order by 1"), [("after", len(rows)), ("before", 0)])
    same(sorted(line for part in ("1-2", "3-5", "6-8") for line in box.read(f"t.p{part}.ERR").splitlines()[1:]),
         sorted(rejected.splitlines()[1:]))
    holds(box.gantry("run", "night.ini", "--slurm", "3", "--resume", exit=1).stderr, "nothing to load")
    same(box.count("marks"), 2)


@test(on=(Postgres, Maria))
def it_is_stopped_killed_and_resumed(box):
    join(box)
    box.write("in.csv", numbered(30000))
    write_job(box, "slurm = 3\nrate = 300/s")
    box.gantry("run", "night.ini", "--detach")
    all_are(box, "running")
    box.gantry("cmd", "night", "stop")
    box.gantry("wait", "night", exit=5)
    box.gantry("resume", "night", "--detach")
    all_are(box, "running")
    os.kill(box.status("night")["pid"], signal.SIGKILL)
    box.gantry("wait", "night", exit=4)
    box.gantry("run", "night.ini", "--again", exit=2)
    holds(box.gantry("resume", "night", "rate=unlimited").stderr, "watching them again")
    same(box.rows("select count(*), count(distinct id) from t"), [(30000, 30000)])
    same(box.rows("select * from marks order by 1"), [("after", 30000), ("before", 0)])


@test(on=(Postgres, Maria))
def the_reject_limit_is_for_the_whole_job(box):
    join(box)
    box.write("in.csv", numbered(30000, bad=set(range(0, 30001, 500))))
    write_job(box, "slurm = 3\nmax_rejects = 30")
    holds(box.gantry("run", "night.ini", "n.type=integer", exit=3).stderr, "reject limit")
    same(box.status("night")["rejected"], 30)
    box.gantry("resume", "night", "max_rejects=60", exit=1)
    same(len(re.findall(r"^in.csv:\d+: n: not an integer", box.gantry("log", "night").stdout, re.M)), 60)
    box.gantry("reload", "night", "n.null=bad")
    same(box.rows("select count(*), count(distinct id) from t"), [(30000, 30000)])


@test(on=(Postgres,))
def an_array_keeps_to_its_own_files(box):
    join(box)
    box.db.script("create table t(id integer, n integer); insert into t values (0, 0)")
    write_job(box, "truncate = true")
    words = ["run", "night.ini", "source=?.csv", "--resume"]
    box.write("a.csv", "id,n\n1,bad\n")
    holds(box.gantry(*words, "slurm=2", exit=4).stderr, "keeps its rows")
    same((box.count(), box.count("marks")), (1, 0))
    box.write("a.csv", numbered(100, bad={90}))
    box.gantry(*words, "slurm=2", "max_rejects=0", exit=3)
    box.write("b.csv", numbered(50))
    box.gantry(*words, "slurm=2", exit=1)
    same((box.count(), box.count("marks")), (99, 2))
    box.gantry(*words[:-1], "slurm=2", "max_rejects=0", exit=3)
    holds(box.gantry(*words, exit=2).stderr, "both partly loaded")
    box.gantry(*words, "slurm=2", exit=1)
    same((box.count(), box.count("marks")), (149, 4))
    (box.folder / "b.csv").unlink()
    box.gantry(*words[:-1], "slurm=2", "max_rejects=0", exit=3)
    box.gantry(*words, exit=1)
    holds(box.gantry(*words, "slurm=2", exit=1).stderr, "nothing to load")
    same((box.count(), box.count("marks")), (99, 6))


@test(on=(Postgres,))
def a_source_that_changes_in_the_queue_is_refused(box):
    cluster = join(box)
    box.write("in.csv", numbered(10))
    write_job(box, "slurm = 2\nslurm_args = --hold")
    box.gantry("run", "night.ini", "--detach")
    job = until(lambda: re.search(r"Slurm job (\d+)", box.gantry("log", "night").stdout))[1]
    box.write("in.csv", numbered(20))
    cluster.run("scontrol", "release", job)
    holds(box.gantry("wait", "night", exit=4).stdout, "has changed")
    same(box.count(), 0)


@test(on=EVERY)
def instances_under_another_scheduler(box):
    box.write("in.csv", numbered(20000))
    processes = [box.start(*box.load_words("--instance", f"{i}/3")) for i in (1, 2, 3)]
    same([process.wait() for process in processes], [0, 0, 0])
    same(box.rows("select count(*), count(distinct id) from t"), [(20000, 20000)])
    for i in (1, 2):
        box.gantry("extract", box.db.target, "out.csv", "table=t", "header=false", f"--instance={i}/2")
    same(sorted((box.read("out.p1-4.csv") + box.read("out.p5-8.csv")).split()), sorted(numbered(20000).split()[1:]))


@test(cases={words: (settings, words) for settings, words in [
    (["--slurm", "2"], "server"), (["--instance", "3/2"], "I/N"), (["--instance", "1/9", "partitions=8"], "as many partitions"),
    (["--instance", "1/2", "part=1"], "only one of"), (["--instance", "1/2", "truncate=true"], "each instance")]})
def refusals(box, settings, words):
    box.write("in.csv", numbered(2))
    holds(box.load(*settings, exit=2)["said"], words)


@test(on=EVERY)
def ranges_may_finish_a_whole_load(box):
    box.write("in.csv", numbered(20000, bad={10000}))
    box.load("n.type=integer", "max_rejects=0", exit=3)
    codes = [box.gantry(*box.load_words("--resume", "--instance", f"{i}/2"), exit=None).returncode for i in (1, 2)]
    same((sorted(codes), box.count()), ([0, 1], 19999))
