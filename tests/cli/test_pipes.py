"""Loads from standard input and named pipes."""
import gzip
import lzma
import os
import subprocess
import threading
import time

from databases import EVERY, Postgres
from harness import DIRTY_TABLE, counts, dirty, holds, numbered, same, test, until
from pipes import Feed


PAIR = "create table t(id integer, body text)"
FRAMED = ("startseq=<<<", "endseq=>>>")


def case(source, rows, *settings, exit=0, tally=None, says=(), err=None, table=PAIR):
    return source, rows, settings, exit, tally, says, err, table


@test(on=EVERY, cases={
    "no last line end": case("id,body\n1,a\n2,b", [(1, "a"), (2, "b")]),
    "nothing": case("", [], tally=(0, 0, 0)),
    "a new table": case("Title\n\nid;price\n1;1,5\n2;2,25\n", [(1, 1.5), (2, 2.25)], table=""),
    "between the sequences": case('noise\n"a\n<<<\nb"\n<<<\nid,body\n1,"a\n>>>\nb"\n2,c\n>>>\n3,late\n',
                                  [(1, "a\n>>>\nb"), (2, "c")], *FRAMED, tally=(2, 0, 2), says=["after endseq"]),
    "semicolons and CRLF": case('<<<\r\nid;body\r\n1;"a\r\n>>>\r\nb"\r\n>>>\r\nlate', [(1, "a\r\n>>>\r\nb")], *FRAMED),
    "an inch mark": case('id,body\n1,3" pipe\n>>>\n2,late\n', [(1, '3" pipe')], "endseq=>>>"),
    "only whole records are sequences": case('body\n>>>x\n">>>"\n >>>\n>>>\n', [(None, ">>>x"), (None, ">>>"), (None, " >>>")],
                                             "endseq=>>>"),
    "what follows the end shapes no type": case("n\n1\n2\nEND\nlate\n", [(1,), (2,)], "endseq=END", table=""),
    "a repeated start": case("<<<\nid,body\n1,a\n<<<\nid,body\n2,b\n>>>\n", [(1, "a"), (2, "b")], *FRAMED, tally=(2, 0, 0)),
    "one sequence for both": case("x\n--\n1,a\n--\n2,b\n", [(1, "a")], "startseq=--", "endseq=--", tally=(1, 0, 1)),
    "no data between": case("x\n<<<\n>>>\n", [], *FRAMED, tally=(0, 0, 1)),
    "no start": case("1,a\n2,b\n", [], "startseq=<<<", tally=(0, 0, 2), says=["never came"]),
    "no start and no end": case("1,a\n", [], *FRAMED, exit=4, says=["endseq"]),
    "cut short": case("id,body\n1,whole\n2,hal", [(1, "whole")], "endseq=>>>", exit=4, tally=(1, 1, 0),
                      says=["endseq", "unfinished"], err="id,body\n2,hal"),
    "cut inside quotes": case('id,body\n1,a\n2,"b\n3,c\n4', [(1, "a")], "endseq=>>>", exit=4, tally=(1, 1, 0)),
    "cut inside the endseq": case("id,body\n1,a\n>>>", [(1, "a")], "endseq=>>>", exit=4),
    "cut short, all or nothing": case("id,body\n1,a\n", [], "endseq=>>>", "commit=task", exit=4),
    "UTF-16": case("x\n<<<\nid,body\n1,é\n>>>\n".encode("utf-16"), [(1, "é")], *FRAMED, tally=(1, 0, 1)),
    "Latin-1 sequences": case("«\nid,body\n1,é\n»\n".encode("latin1"), [(1, "é")], "startseq=«", "endseq=»", "encoding=latin1"),
    "fixed width": case("<<<\n001abc\n>>>\n", [(1, "abc")], *FRAMED, "format=fixed", "id.at=1-3", "body.at=4-6"),
    "gzip": case(gzip.compress(b"id,body\n1,a\n") + gzip.compress(b"2,b\n"), [(1, "a"), (2, "b")]),
    "xz": case(lzma.compress(b"id,body\n1,a\n>>>\n"), [(1, "a")], "endseq=>>>"),
    "cut gzip": case(gzip.compress(b"id,body\n1,a\n")[:-3], [], exit=4, says=["cut short"]),
    "an unknown field": case("id,other\n1,a\n", [], exit=2, says=["other"]),
    "no resume": case("1,a\n", [], "--resume", exit=2, says=["cannot be resumed"]),
    "a dry run": case("id,body\n1,a\nx,b\n", [], "--dry-run", exit=1, tally=(1, 1, 0)),
    "a percentage": case("id,body\n" + "x,a\n" * 1500 + "1,b\n" * 8500, None, "max_rejects=15%", exit=1, tally=(8500, 1500, 0)),
    "a sequence of two lines": case("", [], "endseq=a\nb", exit=2, says=["record separator"]),
    "a sequence with record_length": case("", [], "endseq=9", "format=fixed", "record_length=3", "id.at=1-3", exit=2,
                                          says=["record_length"]),
    "a letter in pass-through": case("", [], "endseq=END", "pass_through_mode=true", exit=2, says=["endseq may hold"]),
})
def standard_input(box, source, rows, settings, exit, tally, says, err, table):
    box.db.script(table)
    status = box.load(*settings, exit=exit, input=source)
    if rows is not None:
        same(box.rows("select * from t"), rows)
    if tally:
        same(counts(status), tally)
    holds(status["said"], *says)
    assert "gantry resume" not in status["said"]
    if err:
        same(box.read("stdin.ERR"), err)
    same(list(box.folder.glob("state/gantry/runs/*/spool*")), [])


@test(on=EVERY[1:], cases={"": (40000,)})
@test(cases={"larger than the spool": (400000,)})
def a_pipe_gives_what_a_file_gives(box, count):
    source, rows, loaded, rejected = dirty(7, count)
    box.db.script(DIRTY_TABLE)
    box.load("max_rejects=unlimited", "create_suc=true", exit=1, input=source)
    same((box.read("stdin.SUC") == loaded, box.read("stdin.ERR") == rejected), (True, True))
    same(box.rows(), rows)


@test
def each_run_is_a_new_load_and_ranges_add_up(box):
    for ranges in (["startpart=1", "endpart=3"], ["startpart=4", "endpart=8"], []):
        box.load(*ranges, "create_suc=true", input=numbered(20000))
    same(box.rows("select count(*), count(distinct id) from t"), [(40000, 20000)])
    same(sorted(box.read("stdin.p1-3.SUC").split()[1:] + box.read("stdin.p4-8.SUC").split()[1:]), sorted(numbered(20000).split()[1:]))


@test
def a_late_value_that_the_first_records_did_not_foresee_is_rejected(box):
    status = box.load(exit=1, input=numbered(800000) + "007,1\n1,1.5\n")
    same(counts(status), (800000, 2, 0))


@test
def redirections_and_substitutions_are_pipes_too(box):
    box.write("in.csv", numbered(3))
    box.write("in.gz", gzip.compress(numbered(3).encode()))
    for source in ("- < in.csv", "- < in.gz", "<(zstd -c in.csv)", "- --detach < in.csv; $0 wait stdin"):
        subprocess.run(["bash", "-c", f"$0 load --table=t {source.replace(' ', ' target.db ', 1) if source[0] == '-' else source + ' target.db'}",
                        box.program], cwd=box.folder, env=box.env, check=True, capture_output=True)
    same(box.count(), 12)
    holds(box.gantry("init", "-", "new.db", input="a;b\n1;2,5\n").stdout, "delimiter = semicolon", "decimal_mark=comma")


@test(on=EVERY)
def writers_come_and_go(box):
    box.db.script(PAIR)
    feed = Feed(box, *FRAMED, "create_suc=true").start()
    feed.write("noise\n<<<\nid,bo")
    feed.write("<<<\nid,body\n1,a\n2,hal")
    same(counts(feed.await_read(3)), (1, 1, 1))
    feed.write('ID,"Body"\n3,c\n4,"op\nen')
    feed.write(gzip.compress(b"<<<\nid,body\n5,e\nid,body\nx,f\n"))
    with feed.writer() as pipe:
        pipe.write(b"7,g\n>>>\n")
        same(counts(feed.wait(1)), (4, 3, 1))
    same(box.read("feed.SUC"), "id,body\n1,a\n3,c\n5,e\n7,g\n")
    same(box.read("feed.ERR"), 'id,body\n2,hal\n4,"op\nen\nx,f\n')
    same(feed.spool(), [])
    box.write("feed.ERR", "id,body\n2,hal\n6,f\n")
    box.gantry("reload", "feed", exit=1)
    same([row[0] for row in box.rows()], [1, 3, 5, 6, 7])


@test(on=EVERY)
def an_idle_pipe_commits_and_takes_every_command(box):
    feed = Feed(box).start()
    for rows in (0, 1, 2):
        holds(feed.command("pause"), "paused (was running)")
        holds(feed.command("resume"), "running (was paused)")
        holds(feed.command("checkpoint"), f"checkpoint at {rows} records")
        holds(feed.command(f"create_mes=true,rate={rows + 1}00/s"), "rate")
        same(box.read("feed.MES"), "")
        if rows == 0:
            pipe = box.enter_context(feed.writer())
            pipe.write(b"id,n\n")
            time.sleep(0.6)  # a header alone must not decide the types
        pipe.write(b"%d,5\n" % rows)
        feed.await_read(rows + 1)
    holds(feed.command("stop"), "stopped")
    same(box.rows(), [(0, 5), (1, 5), (2, 5)])


@test
def without_endseq_the_writers_close_ends_it(box):
    box.db.script(PAIR)
    feed = Feed(box)
    for text, loaded in (("id,body\n1,a", 1), ("", 0), ("body;id\nb;2\n", 1)):
        with feed.start().writer() as pipe:
            pipe.write(text.encode())
        same(counts(feed.wait()), (loaded, 0, 0))
    same(box.rows(), [(1, "a"), (2, "b")])


@test
def silence_past_the_timeout_fails(box):
    box.db.script(PAIR)
    feed = Feed(box, "endseq=>>>", "timeout=0.7").start()
    holds(feed.wait(4)["tasks"][0]["message"], "timeout")
    feed.start().write("1,a\n")
    same(counts(feed.wait(4)), (1, 0, 0))
    feed.start().write("2,b\n>>>\n")
    same(counts(feed.wait()), (1, 0, 0))


@test
def what_follows_the_end_is_kept_for_the_next_run(box):
    box.db.script(PAIR)
    feed = Feed(box, *FRAMED).start()
    feed.write("<<<\nid,body\n1,a\n>>>\n<<<\nid,body\n2,b\nbody,id\nc,3\n")
    same(counts(feed.wait()), (1, 0, 0))
    holds(feed.start().wait(4)["tasks"][0]["message"], "another order")
    feed.settings = ("endseq=>>>",)
    feed.start().write(">>>\n")
    feed.wait()
    same(box.rows(), [(1, "a"), (2, "b"), (3, "c")])


@test
def a_refusal_loses_nothing(box):
    box.db.script(PAIR)
    feed = Feed(box).start()
    feed.write("id,body,extra\n1,a,x\n")
    holds(feed.wait(2)["tasks"][0]["message"], "extra", "spools")
    box.gantry("resume", "feed", "extra_fields=ignore")
    same(box.rows(), [(1, "a")])


@test
def looking_takes_nothing_from_a_named_pipe(box):
    feed = Feed(box)
    writer = threading.Thread(target=lambda: feed.path.write_text("id\n1\n"))
    writer.start()
    box.write("job.ini", box.gantry("init", "feed", "target.db").stdout)
    box.gantry("check", "job.ini")
    holds(box.gantry("run", "job.ini", "--dry-run").stderr, "does not read")
    assert writer.is_alive()
    box.gantry("run", "job.ini")
    writer.join()
    same(box.rows("select * from feed"), [(1,)])


@test
def two_jobs_do_not_share_a_pipe(box):
    Feed(box).start()
    holds(box.load(source="feed", exit=2)["said"], "another")
    holds(box.load("table=u", "create_err=false", source="feed", exit=2)["said"], "another job is reading")


@test
def a_slow_target_holds_the_writer_back(box):
    feed = Feed(box, "rate=100/s").start()
    with feed.writer() as pipe:
        os.set_blocking(pipe.fileno(), False)
        lines = b"1,2\n" * 1024
        written, refused_since = 0, None
        while not (refused_since and time.monotonic() > refused_since + 1 and feed.status()["read"]):
            count = pipe.write(lines)
            written, refused_since = written + (count or 0), None if count else refused_since or time.monotonic()
            assert written < 32 << 20
        feed.command("stop")
    same(feed.spooled_bytes(), written)
    feed.start("rate=unlimited", "--resume").write("")
    same(counts(feed.wait()), (written // 4, 0, 0))


@test(on=(Postgres,))
def a_named_pipe_needs_the_ledger(box):
    role = f"role_{box.db.database}"
    box.db.script(f"{PAIR}; create role {role} login; grant all on t to {role}")
    Feed(box)
    said = box.gantry("load", "feed", box.db.server.url(box.db.database, role), "table=t", exit=2).stderr
    holds(said, "a named pipe needs the ledger", "CREATE TABLE")


@test
def half_a_compressed_stream_is_not_loaded_as_text(box):
    packed = gzip.compress(numbered(100000).encode())
    feed = Feed(box).start()
    with feed.writer() as pipe:
        pipe.write(packed[:100000])
        feed.await_read(1)
        feed.command("stop")
        holds(box.gantry("resume", "feed", exit=4).stderr, "middle of a compressed stream")


@test
def a_later_header_with_a_new_name_is_no_row(box):
    box.db.script("create table t(k text, v text, w text)")
    feed = Feed(box, "endseq=END").start()
    feed.write("k,v\na,a\n")
    feed.write("k,w\nb,b\n")
    holds(feed.wait(4)["tasks"][0]["message"], "other names")
    same(box.rows(), [("a", "a", None)])
