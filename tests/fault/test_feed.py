"""A feed through kills and a server's restart."""
import os
import random
import time
from pathlib import Path

from databases import EVERY, OwnPostgres
from harness import counts, same, test, until
from pipes import Feed

TABLE = "create table t(id integer, body text)"


def records(first, end):
    return "".join(f"{i},{'x' * (i % 23)}.\n" if i % 1000 else f"{i}x,bad\n" for i in range(first, end))


def check(box, feed, end):
    good = [i for i in range(end) if i % 1000]
    same(counts(feed.wait(1)), (len(good), end - len(good), 0))
    same(box.rows("select count(*), count(distinct id), sum(id) from t"), [(len(good), len(good), sum(good))])
    same(box.read("feed.ERR"), "id,body\n" + "".join(f"{i}x,bad\n" for i in range(0, end, 1000)))
    assert box.read("feed.SUC") == "id,body\n" + "".join(f"{i},{'x' * (i % 23)}.\n" for i in good)


@test(on=EVERY)
def each_spooled_record_loads_once_through_kills(box):
    box.db.script(TABLE)
    chance = random.Random(3)
    feed = Feed(box, "endseq=>>>", "create_suc=true", "rate=600000/s", "commit_rows=20000")
    for round in range(8):
        feed.start("--resume").write("id,body\n" + records(round * 100000, (round + 1) * 100000))
        time.sleep(chance.uniform(0, 0.7))
        feed.kill()
    feed.start("--resume").write(">>>\n")
    check(box, feed, 800000)


@test(cases={"stays": (True,), "leaves": (False,)})
def a_record_cut_by_a_kill_is_finished_only_by_its_own_writer(box, stays):
    box.db.script(TABLE)
    feed = Feed(box, "endseq=>>>").start()
    pipe = box.enter_context(feed.writer())
    pipe.write(b"id,body\n1,a\n2")
    feed.await_read(1)
    feed.kill()
    if not stays:
        pipe.close()
    feed.start()
    (pipe if stays else box.enter_context(feed.writer())).write(b"3,c\n>>>\n")
    same(counts(feed.wait(0 if stays else 1)), (2, 0 if stays else 1, 0))
    same(box.rows(), [(1, "a"), (23 if stays else 3, "c")])


@test
def a_spool_that_is_lost_costs_no_later_record(box):
    box.db.script(TABLE)
    feed = Feed(box, "endseq=>>>").start()
    with feed.writer() as pipe:
        pipe.write(b"id,body\n1,a\n2,b\n")
        feed.await_read(2)
        feed.kill()
    os.truncate(feed.spool()[0], 0)
    feed.start("--resume").write("id,body\n3,c\n>>>\n")
    feed.wait()
    same(box.rows(), [(1, "a"), (2, "b"), (3, "c")])


@test(on=(OwnPostgres,))
def a_feed_outlasts_its_server_and_stays_flat(box):
    box.db.script(TABLE)
    box.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"  # it holds on to freed memory
    feed = Feed(box, "endseq=>>>", "create_suc=true", "max_rejects=unlimited", "retries=0").start()
    sizes = []
    for round in range(10):
        if round == 2:
            box.db.server.crash()
        feed.write("id,body\n" + records(round * 200000, (round + 1) * 200000))
        if round == 2:
            box.db.server.start()
            feed.kill()
            feed.start()
        process = Path(f"/proc/{feed.await_read((round + 1) * 200000)['pid']}")
        until(lambda: feed.spooled_bytes() == 0)
        sizes.append((len(os.listdir(process / "fd")), int((process / "statm").read_text().split()[1]) * 4096))
    feed.write(">>>\n")
    check(box, feed, 2000000)
    assert sizes[-1][0] <= sizes[4][0] + 2 and sizes[-1][1] < sizes[4][1] * 1.5, sizes
