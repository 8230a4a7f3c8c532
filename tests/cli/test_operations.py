"""Keyed operations, ranges of partitions, globs and parallel tasks, on every database."""
import json
import random

from databases import EVERY, Postgres, Sqlite
from harness import DIRTY_TABLE, counts, dirty, holds, numbered, same, test, until

KEYED = "create table t(k text primary key, v integer check (v >= 0), w text default 'w'); insert into t values ('x', 0, 'old'), ('z', 0, 'old')"
X, Z = ("x", 0, "old"), ("z", 0, "old")
PLAIN = "create table t(id integer, n integer)"


@test(on=EVERY, cases={
    "the first insert wins": ("k,v\nx,1\ny,1\ny,2\n", [], (1, 2, 0), [X, ("y", 1, "w"), Z]),
    "a refused insert does not win": ("k,v\nx,1\ny,-1\ny,2\n", [], (1, 2, 0), [X, ("y", 2, "w"), Z]),
    "duplicates skipped": ("k,v\nx,1\ny,1\ny,2\nq,-1\n", ["on_duplicate=skip"], (1, 1, 2), [X, ("y", 1, "w"), Z]),
    "the last upsert wins": ("k,v\nx,1\ny,1\ny,2\nx,2\nx,-1\n", ["operation=upsert"], (4, 1, 0), [("x", 2, "old"), ("y", 2, "w"), Z]),
    "an upsert of keys alone": ("k\nx\ny\ny\n", ["operation=upsert"], (3, 0, 0), [X, ("y", None, "w"), Z]),
    "updates": ("v,k\n1,x\n5,y\n2,x\n-1,z\n7,\n", ["operation=update"], (2, 3, 0), [("x", 2, "old"), Z]),
    "an update by another key": ("w,v\nold,9\n", ["operation=update", "key=W"], (1, 0, 0), [("x", 9, "old"), ("z", 9, "old")]),
    "deletes": ("k,v\nx,junk\ny,1\nx,1\n", ["operation=delete"], (1, 2, 0), [Z]),
})
def operation(box, source, settings, tally, rows):
    box.db.script(KEYED)
    box.write("in.csv", source)
    same(counts(box.load(*settings, exit=int(tally[1] > 0))), tally)
    same(box.rows(), rows)


@test(on=EVERY, cases={words: (setup, settings, words) for setup, settings, words in [
    (PLAIN, ["operation=upsert"], "set key"),
    (PLAIN, ["operation=upsert", "key=id"], "unique index"),
    (PLAIN, ["operation=update", "key=nope"], "no column"),
    (PLAIN, ["operation=update", "key=id,n"], "nothing to update"),
    ("create table t(k integer primary key, id integer, n integer)", ["operation=delete"], "key column k"),
    ("", ["operation=delete", "key=id"], "no table"),
    (PLAIN, ["operation=delete", "key=id", "truncate=true"], "no row to delete"),
    (PLAIN, ["startpart=3", "endpart=3"], "less than endpart"),
    (PLAIN, ["startpart=2", "endpart=9"], "from 1 to partitions"),
    (PLAIN, ["part=1", "truncate=true"], "each instance"),
]})
def refused(box, setup, settings, words):
    box.db.script(setup)
    box.write("in.csv", numbered(2))
    holds(box.load(*settings, exit=2)["said"], words)


@test(on=EVERY)
def an_upsert_makes_its_table_and_may_be_repeated(box):
    box.write("in.csv", "a,b,v\n1,1.0,x\n1,2,y\n1,1.00,z\n")
    for _ in range(2):
        box.load("operation=upsert", "key=a,b", "b.type=decimal", "streams=3")
        same(box.rows("select v from t order by 1"), [("y",), ("z",)])
    same(counts(box.load("operation=delete", "--resume", exit=1)), (2, 1, 0))


@test(on=EVERY)
def a_missing_row_stops_an_update_at_the_limit(box):
    box.db.script(KEYED)
    box.write("in.csv", "k,v\nq,1\nx,1\nr,1\nz,1\n")
    same(counts(box.load("operation=update", "max_rejects=1", exit=3)), (1, 1, 0))
    same(box.rows(), [("x", 1, "old"), Z])


@test(on=EVERY, cases={
    "an update through a second key": (
        "create table t(id integer primary key, n integer unique); insert into t values (1, 1), (2, 2), (3, 3)",
        "id,n\n3,2\n2,1\n1,0\n", "update", (1, 2, 0)),
    "a delete of a parent before its child": (
        "create table t(id integer primary key, n integer references t); insert into t values (1, null), (2, 1)",
        "id\n1\n2\n", "delete", (1, 1, 0)),
    "an upsert without a key": ("create table t(id integer primary key, n integer)", "id,n\n,1\n1,2\n", "upsert", (1, 1, 0)),
})
def records_take_effect_one_by_one(box, setup, source, operation, tally):
    box.db.script(setup)
    box.write("in.csv", source)
    same(counts(box.load(f"operation={operation}", exit=1)), tally)


@test(on=(Sqlite, Postgres))
def an_update_that_a_trigger_discards_is_skipped(box):
    box.db.script(KEYED + "; create trigger idle before update on t for each row " + {
        "sqlite": "when new.v = old.v begin select raise(ignore); end",
        "postgres": "execute function suppress_redundant_updates_trigger()"}[box.db.name])
    box.write("in.csv", "k,v\nx,0\nq,0\nz,1\n")
    same(counts(box.load("operation=update", exit=1)), (1, 1, 1))


@test(on=EVERY)
def an_upsert_glob_repeats_a_change(box):
    box.db.script(KEYED)
    for name, value in (("a", 1), ("b", 2), ("c", 1)):
        box.write(f"in/{name}.csv", f"k,v\nx,{value}\n")
    box.load("operation=upsert", source="in/*.csv")
    same(box.rows(), [("x", 1, "old"), Z])


@test(on=EVERY)
def instances_must_read_the_same_file_unless_the_table_is_emptied(box):
    box.db.script(PLAIN)
    box.write("in.csv", numbered(2000))
    box.load("endpart=4")
    box.write("in.csv", numbered(2000).replace("\n5,5\n", "\n5,555555\n"))
    holds(box.load("startpart=5", exit=2)["said"], "has changed")
    box.write("in.csv", numbered(2000))
    box.db.script("delete from t")
    for part in (1, 2):
        box.load("partitions=2", f"part={part}")
    same(box.count(), 2000)


@test(on=EVERY)
def a_task_may_append_to_what_an_earlier_one_truncates(box):
    box.db.script(PLAIN)
    box.write("a.csv", numbered(2))
    box.write("b.csv", numbered(3))
    box.write("job.ini", f"[job]\ntarget = {box.db.target}\ntable = t\n"
              "[load a]\nsource = a.csv\ntruncate = true\n[load b]\nsource = b.csv\n")
    for _ in range(2):
        box.gantry("run", "job.ini")
        same(box.count(), 5)


def serial_result(operation, rows, records):
    """What the records do to `rows` when they are applied one by one."""
    rejected = []
    for line, key, value in records:
        if value is None or (value < 0 and operation != "delete") or (key in rows) == (operation == "insert") and operation != "upsert":
            rejected.append(line)
        elif operation == "delete":
            del rows[key]
        else:
            rows[key] = value
    return rejected


@test(on=EVERY, cases={f"{operation} {seed}": (operation, seed) for seed in range(4)
                       for operation in ("insert", "upsert", "update", "delete")})
def parallel_equals_serial(box, operation, seed):
    chance = random.Random(f"{operation}{seed}")
    kind, spell = [("integer", lambda k: chance.choice([f"{k}", f"{k}.0", f" 0{k}"])), ("text", lambda k: chance.choice([f"{k}", f'"{k}"'])),
                   ("numeric", lambda k: f"{k}." + "0" * chance.randrange(3)), ("bigint", str)][seed]
    keys = chance.choice([300, 3000, 30000])
    rows = {key: 0 for key in range(0, keys, 3)}
    box.db.script(f"create table t(k {kind} primary key, v integer check (v >= 0), pad text);"
                  "insert into t(k, v) values " + ",".join(f"('{key}', 0)" for key in rows))
    records = []
    for number in range(1, 8000):
        key, value = chance.randrange(keys), chance.choice([number] * 150 + [-1, None])
        records.append((f"{spell(key)},{value},{'p' * chance.randrange(500)}\n" if value is not None else f"{key}\n", key, value))
    box.write("in.csv", "k,v,pad\n" + "".join(line for line, _, _ in records))
    rejected = serial_result(operation, rows, records)
    box.load(f"operation={operation}", "max_rejects=unlimited", f"partitions={chance.choice([2, 7, 64])}",
             f"streams={chance.choice([2, 3, 5])}", f"commit_rows={chance.choice([61, 1000, 'auto'])}", exit=1)
    same(box.rows("select cast(k as integer), v from t order by 1"), sorted(rows.items()))
    same(box.read("in.csv.ERR"), "k,v,pad\n" + "".join(rejected))


@test(on=EVERY, cases={"by key": (DIRTY_TABLE,), "by stripes, into a new table": ("",)})
def instances_together_load_the_whole_source(box, setup):
    source, rows, loaded, rejected = dirty(5, 30000)
    box.db.script(setup)
    box.write("in.csv", source)
    settings = ["max_rejects=unlimited", "create_suc=true"]
    ranges = {"p1-4": ["startpart=1", "endpart=4"], "p5": ["part=5"], "p6-8": ["startpart=6"]}
    processes = [box.start(*box.load_words(*settings, *words)) for words in ranges.values()]
    same([process.wait() for process in processes], [1, 1, 1])
    runs = json.loads(box.gantry("jobs", "--json").stdout)
    same(sorted(p["number"] for run in runs for p in run["tasks"][0]["partitions"]), list(range(1, 9)))
    same((sum(run["read"] for run in runs), sum(run["loaded"] for run in runs)), (30000, box.count()))
    if setup:
        same(box.rows(), rows)
        for kind, whole in (("SUC", loaded), ("ERR", rejected)):
            lines = [line for name in ranges for line in box.read(f"in.csv.{name}.{kind}").splitlines()[1:]]
            same(sorted(lines), sorted(whole.splitlines()[1:]))
    holds(box.load(*settings, "startpart=4", "endpart=5", exit=2)["said"], "already loaded")
    holds(box.load(*settings, "--resume", exit=1)["said"], "nothing to load")


@test(on=EVERY)
def an_instance_that_overlaps_or_disagrees_is_refused(box):
    box.db.script(PLAIN)
    box.write("in.csv", numbered(50000))
    run = box.load("--detach", "rate=200/s", "endpart=4")["run"]
    until(lambda: box.status(run)["loaded"] > 0)
    holds(box.load("startpart=4", "--resume", exit=2)["said"], "another job")
    holds(box.load("startpart=5", "endpart=6", "partitions=6", exit=2)["said"], "partitions=8")
    box.load("part=8")
    box.gantry("cmd", run, "stop")
    box.load("--resume")
    same(box.rows("select count(*), count(distinct id) from t"), [(50000, 50000)])


def nightly(box, *settings, exit=0):
    return box.load("before_sql=insert into marks values ('before')", "after_sql=insert into marks values ('after')",
                    "name=night", "origin.value=$file", *settings, source="in/*.csv", exit=exit)


def three_files(box):
    box.db.script("create table t(id integer, n integer, origin text); create table marks(what text)")
    box.write("in/b.csv", "id,n\n3,3\n4,bad")
    box.write("in/a.csv", "id,n\n1,1\n2,bad")
    box.write("in/c.csv", "n;id\n5;5\nbad;6\n")


@test(on=EVERY, cases={commit: (commit,) for commit in ("batch", "task")})
def a_glob_is_one_load_and_new_files_make_the_next(box, commit):
    three_files(box)
    same(counts(nightly(box, "create_suc=true", "create_mes=true", f"commit={commit}", exit=1)), (3, 3, 0))
    same(box.rows(), [(1, 1, "a.csv"), (3, 3, "b.csv"), (5, 5, "c.csv")])
    same([box.read(f"*.csv.{name}") for name in ("ERR", "SUC", "2.ERR", "2.SUC")],
         ["id,n\n2,bad\n4,bad", "id,n\n1,1\n3,3\n", "n;id\nbad;6\n", "n;id\n5;5\n"])
    holds(box.read("*.csv.MES"), "in/a.csv:3:", "in/b.csv:3:", "in/c.csv:3:")
    holds(nightly(box, "--resume", exit=1)["said"], "nothing to load")
    box.db.script("delete from t")
    box.write("in/0.csv", "id,n\n7,7\n")
    box.write("in/copy.csv", "id,n\n7,7\n")
    same(counts(nightly(box)), (1, 0, 0))
    same((box.rows(), box.count("marks")), ([(7, 7, "0.csv")], 4))
    same(counts(nightly(box, "truncate=true", exit=1)), (4, 3, 0))
    same(counts(nightly(box, "--again", exit=1)), (4, 3, 0))
    same(box.count(), 8)


@test(on=EVERY)
def a_glob_resumes_in_the_file_where_it_stopped(box):
    three_files(box)
    nightly(box, "max_rejects=1", exit=3)
    holds(nightly(box, exit=2)["said"], "b.csv is partly loaded")
    (box.folder / "in/a.csv").unlink()
    same(counts(nightly(box, "--resume", exit=1)), (3, 3, 0))
    same((box.count(), box.count("marks"), box.read("*.csv.ERR")), (3, 2, "id,n\n2,bad\n4,bad"))
    holds(box.gantry("log", "night").stdout, "in/a.csv:3:", "in/c.csv:3:")


@test(on=EVERY)
def a_glob_is_checked_whole(box):
    three_files(box)
    box.write("in/d.csv", "id,other\n1,1\n")
    holds(nightly(box, exit=2)["said"], "in/d.csv", "other")
    holds(box.load(source="none/*.csv", exit=2)["said"], "no file matches")
    (box.folder / "in/d.csv").unlink()
    nightly(box, exit=1)
    box.write("in/a.csv", "id,n\n1,1\n2,2\n")
    holds(nightly(box, "--resume", exit=2)["said"], "in/a.csv has changed")
    same(box.count(), 3)


@test(on=EVERY)
def parallel_tasks_run_together(box):
    box.write("in.csv", numbered(50000, bad={40000}))
    box.write("two.ini", f"[job]\ntarget = {box.db.target}\nsource = in.csv\nrate = 500/s\nparallel = true\n"
              "[load a]\ntable = a\n[load b]\ntable = b\nmax_rejects = 0\n[columns b]\nn = integer\n")
    box.gantry("run", "two.ini", "--detach")
    until(lambda: all(task["loaded"] > 0 and task["state"] == "running" for task in box.status("two")["tasks"]))
    box.gantry("cmd", "two", "b", "rate=unlimited")
    box.gantry("wait", "two", exit=3)
    box.gantry("resume", "two", "rate=unlimited", "max_rejects=1", exit=1)
    same((box.count("a"), box.count("b")), (50000, 49999))
