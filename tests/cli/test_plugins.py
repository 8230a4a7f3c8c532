"""Compiled plug-ins."""
import random
import re
import subprocess
from pathlib import Path

from cli.test_round_trip import MAKERS
from databases import EVERY, Postgres, Sqlite
from harness import DIRTY_TABLE, counts, dirty, holds, numbered, same, test, until

TOP = Path(__file__).parents[2]
CALLS = {"input": "gantry_input_rows_max", "output": "gantry_output_rows_max", "resize": "gantry_set_output_rows_max"}


def plugin(box, name, args=""):
    return f"transform={Path(box.program).parent}/{name}.so", f"transform_args={args}"


def probe(box, args):
    return plugin(box, "tests/plugins/probe", args)


def compiled(box, text):
    box.write("own.c", text)
    subprocess.run(["cc", "-shared", "-fPIC", f"-I{TOP}/src", "-o", "own.so", "own.c"], cwd=box.folder, check=True)
    return "transform=own.so"


@test(cases={phase: (phase,) for phase in ("task", "partition")})
def sizes_are_for_set_up(box, phase):
    box.write("in.csv", numbered(1000))
    box.load(*probe(box, f"{phase} input resize output 7"), "partitions=2")
    log = re.findall(r"in.csv: ((?:set up|tear|input|output|column).*)", box.gantry("log", "in.csv").stdout)
    sizes = ["input 256", "output 7"]
    same(log, ["set up", *sizes * (phase == "task"), "column id 3", "column n 3", "set up 1", *sizes * (phase != "task"),
               "set up 2", *sizes * (phase != "task"), "tear down 1", "tear down 2", "tear down 0"])
    same(box.count(), 1000)


@test(cases={**{f"{word} {phase}": (f"{phase} {word} 5", call, "only during set-up")
                for word, call in CALLS.items() for phase in ("block", "end")},
             **{f"size {size}": (f"task resize {size}", CALLS["resize"], f"not {size}") for size in (0, -1)}})
def a_wrong_call_is_fatal(box, args, *words):
    box.db.script("create table t(id integer, n integer)")
    box.write("in.csv", numbered(3))
    holds(box.load(*probe(box, args), exit=4)["said"], "probe.so", *words)
    same(box.count(), 3 * args.startswith("end"))


@test(on=EVERY, cases={str(size): (size,) for size in (1, 3, 100000)})
def one_row_becomes_any_number(box, size):
    box.db.script("create table t(id integer, copy integer, check (copy <> 11 or id % 2 = 0), primary key (id, copy))")
    wanted = {i: 2000 if i == 500 else i % 15 for i in range(1, 1000)}
    box.write("in.csv", "id,times\n" + "".join(f"{i},{n}\n" for i, n in wanted.items()) + "1,3\n2,x\n")
    status = box.load(*probe(box, f"repeat task resize {size}"), "times.type=integer", "create_mes=true", exit=1)
    refused = [i for i, n in wanted.items() if n == 13 or (n >= 11 and i % 2)]
    skipped = list(wanted.values()).count(0)
    same(counts(status), (999 - len(refused) - skipped, len(refused) + 2, skipped))
    same(box.rows("select * from t order by 1, 2"),
         [(i, copy) for i, n in wanted.items() if i not in refused for copy in range(1, n + 1)])
    same(box.read("in.csv.ERR"), "id,times\n" + "".join(f"{i},{wanted[i]}\n" for i in refused) + "1,3\n2,x\n")
    holds(box.read("in.csv.MES"), "in.csv:14: 13 is unlucky", "in.csv:1002: times: not an integer")


@test(on=EVERY)
def a_new_table_has_the_output_columns(box):
    box.write("in.csv", "1,2\n2,13\n3,1\n")
    words = [*probe(box, "repeat"), "header=false"]
    same(counts(box.load(*words, "--dry-run", exit=1)), (2, 1, 0))
    box.load(*words, "max_rejects=0", exit=3)
    same(counts(box.load(*words, "--resume", exit=1)), (2, 1, 0))
    box.write("in.csv.ERR", "2,1\n")
    box.gantry("reload", "in.csv")
    same(box.rows("select column_1, copy from t order by 1, 2"), [(1, 1), (1, 2), (2, 1), (3, 1)])


@test(on=EVERY)
def a_copy_changes_nothing(box):
    source, rows, _, rejected = dirty(8, 3000)
    box.db.script(DIRTY_TABLE)
    box.write("in.csv", source)
    box.load(*plugin(box, "tests/plugins/copy"), exit=1)
    same((box.rows(), box.read("in.csv.ERR")), (rows, rejected))
    chance = random.Random(8)
    box.write("all.csv", "id," + ",".join(f"c{i}" for i in range(len(MAKERS))) + "\n" + "".join(
        f"{row}," + ",".join("" if chance.random() < 0.1 else make(chance, False) for make in MAKERS.values()) + "\n"
        for row in range(300)))
    types = [f"c{i}.type={kind}" for i, kind in enumerate(MAKERS)]
    box.load("table=u", *types, source="all.csv")
    box.load("table=v", *types, *plugin(box, "tests/plugins/copy"), source="all.csv")
    same(box.rows("select * from v order by 1"), box.rows("select * from u order by 1"))


@test(on=EVERY)
def the_table_judges_the_output(box):
    box.db.script("create table t(id integer, tag integer not null)")
    box.write("in.csv", "id,tag\n1,1|2\n2,3|x\n3,\n4,4\n")
    status = box.load(*plugin(box, "share/split", "tag"), "tag.type=text", exit=1)
    holds(status["said"], 'tag: from the plug-in: not an integer: "x"', "from the plug-in: NULL")
    same(box.rows("select * from t order by 2"), [(1, 1), (1, 2), (4, 4)])


@test(on=(Sqlite, Postgres))
def a_trigger_may_discard_part_of_a_record(box):
    box.db.script("create table t(id integer, tag text);" + {
        "sqlite": "create trigger x before insert on t when new.tag = 'x' begin select raise(ignore); end",
        "postgres": "create function f() returns trigger language plpgsql as 'begin return null; end';"
                    "create trigger x before insert on t for each row when (new.tag = 'x') execute function f()"}[box.db.name])
    box.write("in.csv", "id,tag\n1,a|x|b\n2,x|x\n3,c|d\n")
    same(counts(box.load(*plugin(box, "share/split", "tag"))), (2, 0, 1))
    same(box.rows("select tag from t order by 1"), [("a",), ("b",), ("c",), ("d",)])


@test(on=EVERY, cases={f"{name} {args}": (name, args, rows) for name, args, rows in [
    ("mask", "card 2", [(1, "***é5"), (2, None), (3, ""), (4, "*|b")]),
    ("filter", "card!=a|b", [(1, "1ü3é5"), (2, None), (3, "")]),
    ("filter", "id=1.0", [(1, "1ü3é5")]),
    ("split", "card", [(1, "1ü3é5"), (2, None), (3, ""), (4, "a"), (4, "b")])]})
def the_shipped_ones(box, name, args, rows):
    box.write("in-1.csv", "id,card\n1,1ü3é5\n2,\n")
    box.write("in-2.csv", 'card,id\n"",3\na|b,4\n')
    holds(box.load(*plugin(box, f"share/{name}", "nothing"), source="in-*.csv", exit=4)["said"], "transform_args must")
    box.load(*plugin(box, f"share/{name}", args), source="in-*.csv")
    same(box.rows("select * from t order by 1, 2"), rows)


@test(on=EVERY[1:], cases={"segv": ("segv", "crashed (SIGSEGV)")})
@test(cases={how: (how, words) for how, words in {
    "segv": "crashed (SIGSEGV)", "recurse": "crashed (SIGSEGV)", "abort": "crashed (SIGABRT)", "exit": "called exit",
    "fail": "failed: no luck", "column": "failed: gantry_get: there is no column 99"}.items()})
def a_crash_ends_the_job_and_it_resumes(box, how, words):
    box.write("in.csv", numbered(400000))
    settings = [*probe(box, f"trip {how} 390000"), "commit_rows=50000", "create_suc=true"]
    holds(box.gantry(*box.load_words(*settings), env={"TRIP": "1"}, exit=4).stderr, f"the plug-in probe.so {words}")
    status = box.status()
    same(status["state"], "failed")
    holds(status["tasks"][0]["message"] + box.gantry("log", "in.csv").stdout, words)
    assert box.count() < 390000
    box.load(*settings, "--resume")
    same(box.rows("select count(*), count(distinct id) from t"), [(400000, 400000)])
    same(box.read("in.csv.SUC"), numbered(400000))


@test
def a_stop_ends_a_plugin_that_hangs(box):
    box.write("in.csv", numbered(100000))
    settings = [*probe(box, "trip hang 90000"), "commit_rows=50000"]
    box.gantry(*box.load_words(*settings, "--detach"), env={"TRIP": "1"})
    until(lambda: (task := box.status()["tasks"][0])["loaded"] > 50000 and task["held_back"] == "the plug-in", box.status)
    box.gantry("cmd", "in.csv", "stop")
    box.gantry("wait", "in.csv", exit=4)
    holds(box.status()["tasks"][0]["message"], "had not returned")
    box.load(*settings, "--resume")
    same(box.rows("select count(*), count(distinct id) from t"), [(100000, 100000)])


@test(cases={"missing": (None, "cannot read the plug-in"), "no symbol": ("int other;", "does not define"),
             "version": ("const int gantry_transform[20] = {2};", "interface version 2")})
def a_file_that_is_no_plugin_is_refused(box, text, words):
    box.write("in.csv", numbered(3))
    holds(box.load(compiled(box, text) if text else "transform=own.so", exit=2)["said"], "own.so", words)
    box.load(*probe(box, ""), "--resume")
    same(box.count(), 3)


@test
def a_check_does_not_load_it(box):
    box.write("in.csv", numbered(3))
    box.write("job.ini", "[load t]\nsource = in.csv\ntarget = target.db\n" +
              compiled(box, "#include <stdlib.h>\n__attribute__((constructor)) void f(void) { abort(); }"))
    holds(box.gantry("check", "job.ini").stderr, "stops before the plug-in")
    holds(box.gantry("run", "job.ini", exit=4).stderr, "own.so crashed")


@test(on=(Postgres,))
def a_key_means_one_stream_and_no_ranges(box):
    box.db.script("create table t(id integer primary key, n integer); create table u(id integer, n integer)")
    box.write("in.csv", numbered(5000))
    holds(box.load(*probe(box, ""), "part=1", exit=2)["said"], "ranges")
    same(box.load(*probe(box, ""), "streams=4")["tasks"][0]["streams"], 1)
    for part in (["part=1"], ["startpart=2", "endpart=8", "streams=3"]):
        box.load(*probe(box, ""), "table=u", *part)
    same(box.rows("select * from u order by 1"), box.rows())


@test
def its_time_is_counted(box):
    box.write("in.csv", numbered(100000))
    box.load(*probe(box, "slow"), "--detach")
    until(lambda: box.status()["tasks"][0]["held_back"] == "the plug-in", box.status)
    holds(box.gantry("status", "in.csv").stdout, "probe.so")
    box.gantry("cmd", "in.csv", "stop")
    box.gantry("wait", "in.csv", exit=5)


@test
def the_manual_s_example(box):
    text = (TOP / "man/gantry-transform.3").read_text()
    box.write("in.csv", "id,quantity,price\n1,3,2.50\n2,-1,4.25\n")
    box.load(compiled(box, re.search(r"^#include.*?(?=^\.Ed)", text, re.M | re.S)[0].replace("\\e", "\\")), exit=1)
    same(box.rows(), [(1, 3, 2.5, 7.5)])
