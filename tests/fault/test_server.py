"""A server that drops the connection, crashes, or commits after its client has died."""
import os
import signal
import subprocess

from databases import OwnMaria, OwnPostgres, Postgres
from fault.test_kill import SETTINGS, outcome, start_afresh, undisturbed
from harness import holds, same, test, until
from postgres_server import psql_words

STREAMS = [*SETTINGS, "streams=3"]
GANTRYS = "from pg_stat_activity where datname = current_database() and application_name = 'gantry'"


def slow_start(box, *settings):
    expected = undisturbed(box, 40000, STREAMS)
    start_afresh(box)
    box.load(*STREAMS, "--detach", "rate=3000/s", "commit_rows=170", *settings)
    return expected


def await_progress(box):
    before = box.count()
    until(lambda: box.count() > before)


def finish(box):
    box.gantry("cmd", "in.csv", "rate=unlimited")
    box.gantry("wait", "in.csv", exit=1)
    return outcome(box, box.status())


@test(on=(Postgres,))
def ended_backends_are_retried(box):
    expected = slow_start(box)
    for which in ("", "order by pid limit 1", "order by pid desc limit 1"):
        await_progress(box)
        box.rows(f"select pg_terminate_backend(pid) from (select pid {GANTRYS} {which}) chosen")
    await_progress(box)
    same(finish(box), expected)
    holds(box.gantry("log", "in.csv").stdout, "trying again")


@test(on=(OwnPostgres, OwnMaria), cases={"retried": (8,), "resumed": (0,)})
def the_server_crashes(box, retries):
    expected = slow_start(box, f"retries={retries}")
    await_progress(box)
    box.db.server.crash()
    if retries == 0:
        box.gantry("wait", "in.csv", exit=4)
    box.db.server.start()
    same(finish(box) if retries else outcome(box, box.load(*STREAMS, "--resume", exit=1)), expected)


@test(on=(Postgres,))
def a_commit_lands_after_its_client_is_killed(box):
    """A deferred trigger on the ledger holds up COMMIT, for less time than the backend takes to notice."""
    expected = slow_start(box)
    await_progress(box)
    pid = box.status()["pid"]
    box.db.script("""create function linger() returns trigger language plpgsql as $$ begin
        perform pg_sleep(0.4); return null; end $$;
        create function defer() returns trigger language plpgsql as $$ begin set constraints all deferred; return new; end $$;
        create trigger defer before update on gantry_ledger for each row execute function defer();
        create constraint trigger linger after update on gantry_ledger initially deferred
            for each row when (new.part = 1) execute function linger()""")
    until(lambda: box.rows(f"select 1 {GANTRYS} and query = 'COMMIT' and wait_event = 'PgSleep'"))
    os.kill(pid, signal.SIGKILL)
    box.gantry("wait", "in.csv", exit=4)
    same(outcome(box, box.load(*STREAMS, "--resume", exit=1)), expected)


@test(on=(Postgres,))
def a_deadlock_is_retried(box):
    box.db.script("create table t(id integer primary key, n integer); insert into t values (1, 0), (2, 0)")
    box.write("in.csv", "id,n\n1,1\n2,2\n")
    other = subprocess.Popen(psql_words(box.db.target), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
    box.callback(other.kill)
    other.stdin.write("set deadlock_timeout = '60s'; begin; update t set n = 9 where id = 2 returning id;\n")
    other.stdout.readline()
    box.db.script(f"alter database {box.db.database} set deadlock_timeout = '2s'")
    box.load("--detach", "operation=update")
    until(lambda: box.rows(f"select 1 {GANTRYS} and wait_event_type = 'Lock'"))
    other.communicate("update t set n = 9 where id = 1; commit;\n")
    box.gantry("wait", "in.csv")
    same(box.rows(), [(1, 1), (2, 2)])
    holds(box.gantry("log", "in.csv").stdout, "deadlock")
