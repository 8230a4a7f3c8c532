"""What an extract writes, and what it leaves when it fails."""
import gzip
import json
import os
import signal

from databases import EVERY
from harness import counts, holds, numbered, same, test, until

ALL = "query=select * from t order by id"


def table(box, *bodies):
    box.db.script("create table t(id integer, body text)")
    box.write("in.csv", "id,body\n" + "".join(
        f"{i}," + ("" if body is None else '"' + body.replace('"', '""') + '"') + "\n" for i, body in enumerate(bodies, 1)))
    box.load("create_err=false")


def many(box, count=100000):
    box.db.script("create table t(id integer, n integer)")
    box.write("in.csv", numbered(count))
    box.load("create_err=false")


def extract(box, *settings, to="out.csv", exit=0, **more):
    done = box.gantry("extract", box.db.target, to, "--json", *settings, exit=exit, **more)
    return {**json.loads(done.stdout or "{}"), "said": done.stderr}


def leftovers(box):
    return [path.name for path in box.folder.glob("*out.csv*")]


@test(on=EVERY, cases={
    "plain": (["a,b", None, "", 'x"y', " p", "1\n2"], [], 'id,body\n1,"a,b"\n2,\n3,""\n4,"x""y"\n5," p"\n6,"1\n2"\n'),
    "apostrophes": (["'a'", "it's"], [], "id,body\n1,\"'a'\"\n2,it's\n"),
    "marker": ([None, "NA"], ["null=NA", "header=false", "line_end=crlf"], '1,NA\r\n2,"NA"\r\n'),
    "copy": (["a\tb\\", None, ""], ["format=copy"], "1\ta\\tb\\\\\n2\t\\N\n3\t\n"),
    "spreadsheet": (["=1+1", " @x", "-5", "ok"], ["format=spreadsheet"],
                    '\ufeff"id","body"\n1,"\'=1+1"\n2,"\' @x"\n3,"\'-5"\n4,"ok"\n'),
    "fixed": (["é", None], ["format=fixed", "id.at=1-3", "body.at=5-7"], "  1 é  \n  2    \n"),
    "records": (["é"], ["format=fixed", "id.at=1-2", "body.at=3-5", "record_length=6"], " 1é   "),
    "bytes": (["é"], ["format=fixed", "id.at=1-2", "body.at=3-5", "pass_through_mode=true"], " 1é \n"),
    "latin-1": (["é"], ["encoding=latin1"], "id,body\n1,\udce9\n"),
    "renamed": (["a"], ["text.from=body", "id.type=ignore"], "text\na\n"),
})
def layouts(box, bodies, settings, wanted):
    table(box, *bodies)
    same(counts(extract(box, ALL, *settings)), (len(bodies), 0, 0))
    same(box.read("out.csv"), wanted)
    same(leftovers(box), ["out.csv"])


@test(on=EVERY, cases={
    "wide": ("long text", ["format=fixed", "id.at=1-2", "body.at=3-6"], " 1ok  \n"),
    "line break": ("a\nb", ["format=fixed", "id.at=1-2", "body.at=3-6"], " 1ok  \n"),
    "encoding": ("北", ["encoding=latin1"], "id,body\n1,ok\n"),
    "a like character": ("—", ["encoding=cp932"], "id,body\n1,ok\n"),
    "no quotes": ("a,b", ["quote=none"], "id,body\n1,ok\n"),
})
def what_cannot_be_written_is_rejected(box, body, settings, wanted):
    table(box, "ok", body)
    same(counts(extract(box, ALL, *settings, exit=1)), (1, 1, 0))
    same(box.read("out.csv"), wanted)
    holds(box.read("out.csv.ERR"), "id,body\n2,", body)
    holds(box.gantry("log", "out.csv").stdout, "body")
    extract(box, ALL, *settings, "max_rejects=0", to="other.csv", exit=3)
    same(box.read("other.csv"), None)


@test(on=EVERY)
def a_record_like_a_sequence_is_quoted(box):
    table(box, "GO", "END", "x")
    words = ["startseq=GO", "endseq=END"]
    text = box.gantry("extract", box.db.target, "-", "query=select body from t order by id", *words).stdout
    same(text, 'GO\nbody\n"GO"\n"END"\nx\nEND\n')
    box.gantry("load", "-", box.db.target, "table=u", "header=true", *words, input=text)
    same(sorted(box.rows("select * from u")), [("END",), ("GO",), ("x",)])


@test(on=EVERY, cases={
    "no table": (["table=nothing"], "no table"), "neither": ([], "query"), "syntax": (["query=selec 1"], "selec"),
    "change": (["query=delete from t"], "query"), "two": (["query=select 1; delete from t"], "query"),
    "column": (["table=t", "bodi.trim=true"], "did you mean body"), "sequence": (["table=t", "endseq=X"], "pipes"),
    "load's key": (["table=t", "truncate=true"], "truncate"), "range": (["table=t", "startpart=2", "endpart=2"], "startpart"),
})
def refusals_change_nothing(box, settings, words):
    table(box, "a")
    box.write("out.csv", "old")
    holds(extract(box, *settings, exit=2)["said"], words)
    same((box.read("out.csv"), leftovers(box), box.count()), ("old", ["out.csv"], 1))


@test
def the_database_is_no_destination(box):
    table(box, "a")
    holds(extract(box, "table=t", to="target.db", exit=2)["said"], "overwritten")
    same(box.count(), 1)


@test(on=EVERY)
def a_full_disk_leaves_the_old_file(box):
    many(box)
    box.write("out.csv", "old")
    holds(extract(box, "table=t", under=["prlimit", "--fsize=500000"], exit=4)["said"], "cannot write", "no file was written")
    same((box.read("out.csv"), leftovers(box)), ("old", ["out.csv"]))
    holds(extract(box, "table=t", to="/dev/full", exit=4)["said"], "No space")


@test(on=EVERY)
def a_named_pipe_waits_for_its_reader(box):
    many(box)
    os.mkfifo(box.folder / "pipe")
    holds(extract(box, ALL, "timeout=0.2s", to="pipe", exit=4)["said"], "timeout")
    extract(box, ALL, "endseq=END", "--detach", to="pipe")
    same(box.read("pipe"), numbered(100000) + "END\n")
    box.gantry("wait", "pipe")
    extract(box, ALL, "--detach", to="pipe")
    with open(box.folder / "pipe") as pipe:
        same(pipe.readline(), "id,n\n")
    holds(box.gantry("wait", "pipe", exit=4).stdout, "went away", "incomplete")


@test(on=EVERY)
def it_is_steered_like_a_load(box):
    many(box, 5000)
    extract(box, ALL, "rate=50/s", "--detach", to="out.csv.gz")
    until(lambda: box.status("out.csv.gz")["loaded"] > 0)
    box.gantry("cmd", "out.csv.gz", "pause")
    paused = box.status("out.csv.gz")
    same((paused["state"], box.read("out.csv.gz")), ("paused", None))
    holds(extract(box, ALL, to="out.csv.gz", exit=2)["said"], "another running job")
    same(box.status("out.csv.gz")["loaded"], paused["loaded"])
    box.gantry("cmd", "out.csv.gz", "rate=unlimited")
    box.gantry("cmd", "out.csv.gz", "resume")
    box.gantry("wait", "out.csv.gz")
    same(gzip.decompress((box.folder / "out.csv.gz").read_bytes()).decode(), numbered(5000))


@test(on=EVERY, cases={"stop": (signal.SIGTERM, 5), "kill": (signal.SIGKILL, 4)})
def one_that_is_cut_short_starts_anew(box, how, exit):
    many(box, 5000)
    extract(box, ALL, "rate=50/s", "--detach")
    os.kill(until(lambda: (status := box.status("out.csv"))["loaded"] and status)["pid"], how)
    box.gantry("wait", "out.csv", exit=exit)
    same(box.read("out.csv"), None)
    box.gantry("resume", "out.csv", "rate=unlimited")
    same((box.read("out.csv"), leftovers(box)), (numbered(5000), ["out.csv"]))


@test(on=EVERY)
def a_job_extracts_what_it_has_loaded(box):
    box.write("in.csv", numbered(3))
    box.write("job.ini", f"[job]\ntarget = {box.db.target}\ntable = t\n[load in]\nsource = in.csv\n[extract out]\ndestination = out.csv\n")
    box.gantry("check", "job.ini")
    box.gantry("run", "job.ini", "--dry-run")
    same(box.read("out.csv"), None)
    box.gantry("run", "job.ini")
    same(box.read("out.csv"), numbered(3))


@test
def bytes_that_passed_through_come_back(box):
    source = "id,body\n1,表示\n".encode("shift_jis")
    box.write("in.csv", source)
    box.load("encoding=shift_jis", "pass_through_mode=true")
    extract(box, "table=t", "encoding=shift_jis", "pass_through_mode=true")
    same((box.folder / "out.csv").read_bytes(), source)
    extract(box, "table=t", exit=1)
    holds(box.gantry("log", "out.csv").stdout, "pass_through_mode")


@test
def copy_text_that_starts_like_a_header_comes_back(box):
    box.db.script("create table t(name text, note text); create table u(name text, note text);"
                  "insert into t values ('Name', 'first'), ('a', 'b')")
    extract(box, "table=t", "format=copy")
    box.load("table=u", "format=copy", source="out.csv")
    same(box.rows("select * from u order by 1"), box.rows())


@test
def a_first_row_is_not_taken_for_a_sep_line(box):
    table(box, "sep=;", "b")
    extract(box, "query=select body from t", "header=false")
    box.load("table=u", "header=false", source="out.csv")
    same(box.rows("select * from u"), [("sep=;",), ("b",)])


@test
def the_files_of_a_load_and_of_its_own_job_are_left_alone(box):
    box.db.script("create table t(id integer, n integer)")
    box.write("in.csv", numbered(100000, bad=[1]))
    box.load("--detach", "rate=100/s")
    until(lambda: box.read("in.csv.ERR"))
    holds(extract(box, "table=t", to="in.csv.ERR", exit=2)["said"], "another running job")
    box.gantry("cmd", "in.csv", "stop")
    box.write("out/q.sql", "select 1")
    extract(box, "table=t", to="out/in.csv")
    same(box.read("in.csv.ERR"), "id,n\n1,bad\n")
    for path in ("out/q.sql", "target.db-wal"):
        holds(extract(box, "query=@out/q.sql", to=path, exit=2)["said"], "overwritten")
    box.write("job.ini", "[extract t]\ntarget = target.db\ntable = t\ndestination = job.ini\n")
    holds(box.gantry("run", "job.ini", exit=2).stderr, "overwritten")
