"""However a load is cut short, a resume must leave what an undisturbed run leaves."""
import itertools
import random
import shutil
import time

from databases import EVERY
from harness import DIRTY_TABLE, counts, dirty, holds, same, test, until

SETTINGS = ["max_rejects=unlimited", "create_suc=true", "create_mes=true",
            "before_sql=insert into marks values ('before')", "after_sql=insert into marks values ('after')"]
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}  # it cannot work under a tracer


def start_afresh(box):
    box.db.reset()
    shutil.rmtree(box.folder / "state", ignore_errors=True)
    box.db.script(DIRTY_TABLE + "; create table marks(what text)")
    for kind in ("ERR", "SUC", "MES"):
        box.write(f"in.csv.{kind}", "left by an earlier run\n")


def outcome(box, status):
    return (counts(status), [counts(p) for p in status["tasks"][0]["partitions"]], box.rows(),
            box.rows("select * from marks order by 1"), *(box.read(f"in.csv.{kind}") for kind in ("ERR", "SUC", "MES")))


def undisturbed(box, count, settings):
    source, rows, loaded, rejected = dirty(count, count)
    box.write("in.csv", source)
    start_afresh(box)
    result = outcome(box, box.load(*settings, exit=1))
    same(result[2:6], (rows, [("after",), ("before",)], rejected, loaded))
    return result


def under_fault(box, call, fault, when, settings):
    """strace counts the calls of each thread, and acts just before the chosen one."""
    tracer = ["strace", "-f", "-qq", "-o", "/dev/null", "-e", f"trace={call}", "-e", f"inject={call}:{fault}:when={when}"]
    return box.gantry(*box.load_words(*settings), exit=None, under=tracer, env=NO_LEAK_CHECK)


@test(cases={f"{call} {commit}": (call, commit, step) for call, step in [
    ("fdatasync", 1), ("fsync", 1), ("write", 1), ("pwrite64", 9), ("/^rename", 1), ("/^unlink", 1), ("/^link", 1),
    ("ftruncate", 1), ("openat", 3)] for commit in ("commit_rows=400", "commit=task")})
def killed_before_each_system_call(box, call, commit, step):
    settings = [*SETTINGS, commit]
    expected = undisturbed(box, 1500, settings)
    for when in itertools.count(1, step):
        start_afresh(box)
        if under_fault(box, call, "signal=KILL", when, settings).returncode == 1:
            break
        # The resume is killed at the same call, which by then is another point of the work.
        under_fault(box, call, "signal=KILL", when, [*settings, "--resume"])
        same(outcome(box, box.load(*settings, "--resume", exit=1)), expected)
    assert when > 1, "nothing was killed"


@test(on=EVERY, cases={f"seed {seed}": (seed,) for seed in range(2)})
def killed_again_and_again_at_random(box, seed):
    chance = random.Random(seed)
    expected = undisturbed(box, 40000, SETTINGS)
    start_afresh(box)
    partial = set()
    while len(partial) < 10 and (before := box.count()) < len(expected[2]) * 0.8:
        process = box.start(*box.load_words(*SETTINGS, "--resume", "rate=8000/s",
                                            f"commit_rows={chance.choice([50, 200, 700])}",
                                            f"streams={chance.randint(1, 4)}"))
        if chance.random() < 0.7:  # or else the kill may fall in the start
            until(lambda: box.count() > before)
        time.sleep(chance.uniform(0, 0.1))
        process.kill()
        process.wait()
        partial.add(box.count())
    assert len(partial) > 3, "too few kills fell inside the load"
    same(outcome(box, box.load(*SETTINGS, "--resume", exit=1)), expected)


@test(on=EVERY)
def a_glob_is_killed_again_and_again(box):
    chance = random.Random(7)
    settings = [*SETTINGS, "name=night", "--resume"]
    for number in range(60):
        lines = [f"{number * 1000 + i},{'x' if i % 90 == 0 else i},a" for i in range(chance.randrange(1, 900))]
        box.write(f"in/{number:02}.csv", "\n".join([chance.choice(["id,n,body", "ID,N,BODY"]), *lines]))

    def finish():
        status = box.load(*settings, source="in/*.csv", exit=1)
        return outcome(box, status), [box.read(f"*.csv.{name}") for name in ("ERR", "SUC", "MES", "2.ERR", "2.SUC")]

    start_afresh(box)
    expected = finish()
    start_afresh(box)
    while box.count() < len(expected[0][2]) * 0.7:
        before = box.count()
        process = box.start(*box.load_words(*settings, "rate=20000/s", f"streams={chance.randint(1, 3)}",
                                            f"commit_rows={chance.choice([100, 2000])}", source="in/*.csv"))
        until(lambda: box.count() > before)
        time.sleep(chance.uniform(0, 0.1))
        process.kill()
        process.wait()
    same(finish(), expected)


@test(cases={call: (call, step) for call, step in [("pwrite64", 11), ("write", 1), ("fdatasync", 2)]})
def the_disk_is_full_from_each_system_call_on(box, call, step):
    settings = [*SETTINGS, "commit_rows=400"]
    expected = undisturbed(box, 1500, settings)
    failures = 0
    for when in range(1, 14 * step, step):
        start_afresh(box)
        code = under_fault(box, call, "error=ENOSPC", f"{when}+", settings).returncode
        assert code in (1, 4), code
        failures += code == 4
        same(outcome(box, box.load(*settings, "--resume", exit=1)), expected)
    assert failures > 3


@test(cases={"in batches": ("commit_rows=20000",), "all or nothing": ("commit=task",)})
def the_database_cannot_grow(box, commit):
    """Large enough that the failing write is one of those made in the background."""
    settings = ["max_rejects=unlimited", "before_sql=insert into marks values ('before')",
                "after_sql=insert into marks values ('after')", commit]
    source, rows, _, rejected = dirty(1, 200000)
    box.write("in.csv", source)
    start_afresh(box)
    holds(box.gantry(*box.load_words(*settings), exit=4, under=["prlimit", "--fsize=2500000"]).stderr, "disk")
    same(box.rows("pragma integrity_check"), [("ok",)])
    box.load(*settings, "--resume", exit=1)
    same((box.rows(), box.read("in.csv.ERR")), (rows, rejected))


@test
def a_sync_that_fails_behind_the_writer_fails_the_load(box):
    box.write("in.csv", "id,body\n" + "".join(f"{i},{'x' * 200}\n" for i in range(100000)))
    box.db.script("create table t(id integer, body text)")
    tracer = ["strace", "-f", "-qq", "-o", "trace", "-P", "target.db", "-e", "trace=fdatasync", "-e", "inject=fdatasync:error=EIO:when=2"]
    done = box.gantry(*box.load_words("commit=task"), exit=None, under=tracer, env=NO_LEAK_CHECK)
    # On a busy machine, the thread may never get to its second sync.
    same((done.returncode, box.count()), (4, 0) if "INJECTED" in box.read("trace") else (0, 100000))
    box.load("--resume")
    same(box.rows("select count(*), count(distinct id) from t"), [(100000, 100000)])
