"""What is particular to PostgreSQL: its types, names, roles, languages and ways to connect."""
import random
import shutil
import socket
import subprocess
import uuid

from databases import Postgres
from harness import counts, holds, numbered, same, test, until
from postgres_server import OWNER, Server, psql

ON = (Postgres,)
PLAIN = "create table t(id integer, n integer)"


def random_number(chance):
    digits = lambda most: "".join(chance.choices("0123456789", k=chance.randint(0, most)))
    size = chance.choice([3, 8, 25])
    return (chance.choice(["", "", "-", "+"]) + digits(size) + chance.choice("0123456789") +
            chance.choice(["", "." + digits(size)]) + chance.choice(["", "", "", f"e{chance.randint(-30, 30)}"]))


def random_date(chance):
    return f"{chance.choice([1, 1582, 1969, 1999, 2000, chance.randint(1, 9999)]):04}-{chance.randint(1, 12):02}-{chance.randint(1, 31):02}"


def random_time(chance):
    fraction = chance.choice(["", "." + str(chance.randrange(10 ** chance.randint(1, 7)))])
    return f"{chance.randrange(24):02}:{chance.randrange(60):02}:{chance.randrange(60):02}{fraction}"


def random_stamp(chance, zones=("",)):
    return random_date(chance) + chance.choice(" T") + random_time(chance) + chance.choice(zones)


def random_uuid(chance):
    made = uuid.UUID(int=chance.getrandbits(128))
    return chance.choice([str(made), made.hex.upper(), "{%s}" % made, str(made)[:-1]])


def random_integer(chance):
    return str(chance.choice([-1, 1]) * (2 ** chance.choice([3, 15, 31, 63]) + chance.randint(-3, 3)))


MAKERS = {
    **dict.fromkeys(["smallint", "integer", "bigint"], random_integer),
    **dict.fromkeys(["numeric", "numeric(12,4)", "numeric(40,20)", "numeric(5)"], random_number),
    "double precision": lambda c: c.choice([random_number(c), repr(c.random() * 10 ** c.randint(-300, 300)), "NaN", "-inf"]),
    "real": lambda c: c.choice([random_number(c), "%.9g" % c.random(), "%.3e" % (10 ** c.uniform(-46, 40))]),
    "boolean": lambda c: c.choice(["t", "FALSE", "Yes", "n", "on", "OFF", "1", "0", "maybe"]),
    "date": random_date, "time": random_time, "timestamp": random_stamp, "timestamp(3)": random_stamp,
    "timestamptz": lambda c: random_stamp(c, ("", "Z", "+05:30", "-08", " +0100")),
    "uuid": random_uuid,
    "bytea": lambda c: "\\x" + c.randbytes(c.randrange(9)).hex(),
    **dict.fromkeys(["text", "varchar(4)", "char(4)"], lambda c: "".join(c.choices("ab\\é北\t", k=c.randint(1, 6)))),
}


@test(on=ON, cases={f"{kind} in {zone}": (kind, zone) for kind in MAKERS
                    for zone in (["UTC", "Asia/Kolkata"] if kind == "timestamptz" else ["UTC"])})
def a_converter_stores_what_the_server_would_parse(box, kind, zone):
    """Through COPY and through arrays. The same text also goes into a text column, for the server to cast."""
    chance = random.Random(kind)
    box.db.script(f"alter database {box.db.database} set timezone = '{zone}';"
                  f"create table t(v {kind}, written text); create table u(v {kind}, written text, other inet)")
    box.write("in.csv", "v,written\n" + "".join(f'"{text}","{text}"\n' for text in (MAKERS[kind](chance) for _ in range(3000))))
    box.env["PGTZ"] = "America/Lima"
    for table, more in (("t", []), ("u", ["other.value=::1"])):
        box.gantry(*box.load_words(f"table={table}", "max_rejects=unlimited", *more), exit=None)
        assert box.count(table) > 250
        same(box.rows(f"select v::text, written from {table} where v::text is distinct from written::{kind}::text"), [])
        if kind.startswith("numeric"):
            same(box.rows(f"select written from {table} where v <> written::numeric"), [])


@test(on=ON)
def the_server_parses_other_types_and_refuses_rows_alone(box):
    box.db.script("create type mood as enum ('ok'); create domain code as varchar(2) check (value ~ '^[a-z]+$');"
                  "create table t(id integer, m mood, j jsonb, c code);"
                  "create table u(id integer, a integer[], i interval, b bit(2), v varchar(2)[], q tsquery)")
    box.write("in.csv", 'id,m,j,c\n1,ok,"{""k"": 1}",ab\n2,bad,{},a\n3,ok,{,a\n4,ok,{},A\n5,ok,{},abc\n6,"","",\n7,ok,{},a\0\n')
    holds(box.load(exit=1)["said"], "invalid input value for enum", "NUL")
    same(box.rows(), [(1, "ok", (("k", 1),), "ab"), (6, None, None, None)])
    box.write("u.csv", 'id,a,i,b,v,q\n1,"{1,2}",1 day,10,{ab},a&b\n2,{x},,,,\n3,,soon,,,\n4,,,101,,\n5,,,,{abc},\n6,,,,,a&&\n7,,,,,\n')
    box.load("table=u", source="u.csv", exit=1)
    same(box.rows("select id, a, i::text, b::text from u order by 1"), [(1, [1, 2], "1 day", "10"), (7, None, None, None)])


@test(on=ON, cases={kind: (kind, exact, bent) for kind, exact, bent in [
    ("money", "$1.20", "1.239"), ("numeric(5,2)[]", "{1.2}", "{1.239}"), ("interval(0)", "2 seconds", "1.7 seconds"),
    ("interval year", "1 year", "1 year 3 days"), ("timetz(0)", "10:00+02", "10:00:00.7+02"),
    ("name", "n" * 63, "n" * 64), ('"char"', "h", "hello"),
]})
def the_server_may_not_round_or_cut(box, kind, exact, bent):
    box.db.script(f"create table t(id integer, v {kind})")
    box.write("in.csv", f"id,v\n1,{exact}\n2,{bent}\n3,\n")
    holds(box.load(exit=1)["said"], "in.csv:3: v: the column's type would round or cut")
    same(box.rows("select id from t order by 1"), [(1,), (3,)])


@test(on=ON, cases={words: (setup, words) for setup, words in [
    ("create table t(id integer primary key deferrable, n integer)", "deferrable"),
    ("create table t(id integer primary key, n integer generated always as identity)", "n.type=ignore"),
]})
def an_upsert_that_the_server_cannot_do_is_refused(box, setup, words):
    box.db.script(setup)
    box.write("in.csv", numbered(2))
    holds(box.load("operation=upsert", exit=2)["said"], words)


@test(on=ON)
def a_childs_rows_are_not_duplicates(box):
    box.db.script("create table t(id integer primary key, n integer); create table child() inherits (t);"
                  "insert into t values (1, 0); insert into child values (2, 0)")
    box.write("in.csv", numbered(3))
    same(counts(box.load(exit=1)), (2, 1, 0))


@test(on=ON)
def a_hooks_settings_do_not_change_names_or_text(box):
    box.db.script("create schema s; create table s.t(a text)")
    box.write("in.csv", "a\né\n")
    for _ in range(2):
        box.load("table=s.t", "--resume", "before_sql=set search_path to s; set client_encoding = latin1")
    same(box.rows("table s.t"), [("é",)])


@test(on=ON)
def row_security_rejects_rows_and_a_foreign_ledger_is_passed_over(box):
    role = f"{box.db.database}_tenant"
    box.write("in.csv", numbered(3))
    box.load("table=other")
    box.db.script(f"{PLAIN}; create role {role} login; grant select, insert on t to {role};"
                  "alter table t enable row level security; create policy odd on t using (id <> 2)")
    box.db.target = box.db.server.url(box.db.database, role)
    status = box.load(exit=1)
    holds(status["said"], "all or nothing", "row-level security")
    same(counts(status), (2, 1, 0))


@test(on=ON, cases={
    "quoted names": ('create schema "Odd.Schema"; create table "Odd.Schema"."My ""T"""("ID" integer, "N?" integer)', '"Odd.Schema"."My ""T"""'),
    "folded names": ("create schema s; create table s.orders(id integer, n integer)", "S.Orders"),
    "a new table in a schema": ("create schema s", "s.fresh"),
    "a view": ("create table base(id integer, n integer); create view v as select * from base", "v"),
    "partitions": ("create table p(id integer primary key, n integer) partition by hash (id);"
                   "create table p0 partition of p for values with (modulus 2, remainder 0);"
                   "create table p1 partition of p for values with (modulus 2, remainder 1)", "p"),
})
def tables_of_all_kinds(box, setup, table):
    box.db.script(setup)
    box.write("in.csv", numbered(500))
    box.load(f"table={table}", "streams=2")
    if table == "p":
        same(counts(box.load("table=p", "--again", "on_duplicate=skip")), (0, 0, 500))
        box.load("table=p", "operation=upsert")
    same(box.count(table), 500)


@test(on=ON)
def a_table_is_created_only_if_it_is_named(box):
    box.write("in.csv", numbered(2))
    holds(box.gantry("load", "in.csv", box.db.target, exit=2).stderr, "set table")
    holds(box.load("table=nowhere.t", exit=2)["said"], "no schema")


@test(on=ON, cases={column: (column,) for column in ("serial", "bigint generated always as identity")})
def sequences_end_past_the_loaded_ids(box, column):
    box.db.script(f"create table t(id {column} primary key, n integer, twice integer generated always as (n * 2) stored)")
    box.write("in.csv", "id,n\n50,1\n7,2\n")
    box.load()
    box.write("more.csv", "n\n3\n")
    box.load(source="more.csv")
    box.write("glob/a.csv", "id,n\n90,0\n")
    box.write("glob/b.csv", "n\n0\n")
    box.load(source="glob/*.csv")
    same(box.rows("select nextval('t_id_seq')"), [(91,)])
    box.db.script("delete from t where n = 0")
    box.write("again.csv", "id,n\n7,4\n")
    box.load("operation=upsert", source="again.csv")
    same(box.rows(), [(7, 4, 8), (50, 1, 2), (51, 3, 6)])


@test(on=ON)
def triggers_refuse_and_discard_in_one_stream(box):
    box.db.script(PLAIN + """; create function judge() returns trigger language plpgsql as $$ begin
        if new.id % 100 = 1 then raise 'no ones' using errcode = 'U0001'; end if;
        return case when new.id % 100 <> 2 then new end; end $$;
        create trigger judge before insert on t for each row execute function judge()""")
    box.write("in.csv", numbered(1000) + "\n" * 3_000_000)
    status = box.load(exit=1)
    same((counts(status), status["tasks"][0]["streams"]), ((980, 10, 3_000_010), 1))
    holds(status["said"], "in.csv:2: no ones")


@test(on=ON)
def a_role_without_create_loads_all_or_nothing(box):
    role = f"{box.db.database}_loader"
    box.db.script(f"create table t(id serial, n integer); create table shut(id integer, n integer); create role {role} login;"
                  f"revoke create on schema public from public; grant insert on t to {role}")
    box.db.target = box.db.server.url(box.db.database, role)
    box.write("in.csv", numbered(9, bad={8}))
    holds(box.load("--resume", exit=2)["said"], "CREATE TABLE", "gantry_ledger")
    holds(box.load("max_rejects=0", "commit_rows=1", exit=3)["said"], "all or nothing")
    same(box.count(), 0)
    holds(box.load(exit=1)["said"], "t_id_seq")
    same(box.count(), 8)
    same(counts(box.load("table=shut", exit=4)), (0, 0, 0))


@test(on=ON)
def a_hook_cannot_commit(box):
    box.db.script(PLAIN)
    box.write("in.csv", numbered(2))
    holds(box.load("after_sql=delet from t", exit=2)["said"], "after_sql", "syntax")
    box.load("before_sql=insert into t values (0, 0); commit", exit=4)
    same(box.count(), 0)


@test(on=ON)
def a_stop_cancels_the_statement(box):
    box.db.script(PLAIN)
    box.write("in.csv", numbered(2))
    box.load("--detach", "after_sql=select pg_sleep(600)")
    sleeping = "select pid from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"
    until(lambda: box.rows(sleeping))
    box.gantry("cmd", "in.csv", "stop")
    box.gantry("wait", "in.csv", exit=5)
    same((box.rows(sleeping), box.count()), ([], 2))


@test(on=ON)
def a_detached_job_shows_no_password_among_its_arguments(box):
    box.db.script(PLAIN)
    box.write("in.csv", numbered(1000))
    box.db.target = box.db.target.replace("postgres@", "postgres:hunter2@")
    with open(f"/proc/{box.load('--detach', 'rate=1')['pid']}/cmdline") as arguments:
        holds(arguments.read(), "postgres:***@")


@test(on=ON)
def an_instance_on_another_host_cannot_overlap(box):
    box.db.script(PLAIN)
    box.write("in.csv", numbered(50000))
    box.load("--detach", "rate=100/s", "endpart=4")
    until(lambda: box.status()["loaded"] > 0)
    elsewhere = {"XDG_STATE_HOME": str(box.folder / "elsewhere")}
    holds(box.gantry(*box.load_words("part=4", "--resume"), exit=2, env=elsewhere).stderr, "another job")
    box.gantry(*box.load_words("startpart=5"), env=elsewhere)


@test
def rejects_carry_the_reason_in_the_servers_language(box):
    locales = box.folder / "locales"
    locales.mkdir()
    box.folder.chmod(0o755)
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", locales / "de_DE.UTF-8"], check=True)
    shutil.copytree("/usr/lib/locale/C.utf8", locales / "C.UTF-8")
    server = Server("lc_messages = 'de_DE.UTF-8'", env={"LOCPATH": str(locales)})
    box.callback(server.close)
    box.db.target = server.start().url()
    psql(server.url(), "create table t(id integer primary key, n integer check (n <> 40)); insert into t values (7, 7)")
    box.write("in.csv", numbered(100))
    status = box.load(exit=1)
    same((counts(status), box.read("in.csv.ERR")), ((98, 2, 0), "id,n\n7,7\n40,40\n"))
    # Not every build of the server has translations.
    refusal = subprocess.run(["psql", server.url(), "-c", "insert into t values (7, 7)"], capture_output=True, text=True)
    holds(status["said"], refusal.stderr.splitlines()[0].split(":  ")[1])


@test
def every_way_to_connect_works_and_no_password_is_kept(box):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = Server("listen_addresses = '127.0.0.1'", "ssl = on", port=port)
    box.callback(server.close)
    data = server.home / "data"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1",
                    "-keyout", "server.key", "-out", "server.crt"], cwd=data, user=OWNER, check=True, capture_output=True)
    (data / "pg_hba.conf").write_text("local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n")
    psql(server.start().url(), f"create role loader login superuser password 'hunter2'; {PLAIN}")
    box.write("in.csv", numbered(1))
    box.write("secrets/pass", f"127.0.0.1:{port}:*:loader:hunter2\n")
    (box.folder / "secrets/pass").chmod(0o600)
    box.write("secrets/services", f"[sales]\nhost=127.0.0.1\nport={port}\nuser=loader\ndbname=postgres\npassword=hunter2\n")
    place = f"127.0.0.1:{port}/postgres"
    said = ""
    for url, env, code in [
        (f"postgresql://loader:hunter2@{place}?sslmode=verify-full&sslrootcert={data}/server.crt", {}, 0),
        (f"postgres://{place}?user=loader&password=hunter2", {}, 0),
        ("postgresql://", dict(PGHOST="127.0.0.1", PGPORT=str(port), PGUSER="loader", PGDATABASE="postgres", PGPASSWORD="hunter2"), 0),
        (f"postgresql://loader@{place}", dict(PGPASSFILE=str(box.folder / "secrets/pass")), 0),
        ("postgresql://?service=sales", dict(PGSERVICEFILE=str(box.folder / "secrets/services")), 0),
        (f"postgresql://loader:hunter2x@{place}", {}, 4),
        (f"postgresql://loader:hunter2@{place}?sslmode=disable", {}, 4),
        (f"postgresql://loader:hunter2%zz@{place}", {}, 2),
    ]:
        done = box.gantry("load", "in.csv", url, "table=t", "--again", "--json", env=env, exit=code)
        said += done.stdout + done.stderr
    same(psql(server.url(), "select count(*) from t"), "5\n")
    said += "".join(path.read_text(errors="replace") for path in (box.folder / "state").rglob("*") if path.is_file())
    assert "hunter2" not in said + psql(server.url(), "table gantry_ledger"), said


@test(on=ON, cases={
    "behind a view": ("create table u(id serial, n integer); create view t as select * from u",),
    "of a domain": ("create sequence u_id_seq; create domain id as integer default nextval('u_id_seq'); create table t(id id, n integer)",),
})
def a_sequence_at_one_remove_moves_too(box, setup):
    box.db.script(setup)
    box.write("in.csv", "id,n\n20,1\n")
    box.load()
    same(box.rows("select nextval('u_id_seq')"), [(21,)])


@test(on=ON)
def a_time_that_the_servers_zone_skipped_is_rejected(box):
    box.db.script(f"alter database {box.db.database} set timezone = 'Europe/Berlin'; create table t(v timestamptz)")
    box.write("in.csv", "v\n2021-03-28 02:30:00\n2021-03-28 02:30:00Z\n2021-10-31 02:30:00\n")
    holds(box.load(exit=1)["said"], "in.csv:2", "clocks went forward")
    same(box.rows("select v::text from t order by 1"), [("2021-03-28 04:30:00+02",), ("2021-10-31 02:30:00+01",)])


@test(on=ON)
def a_sequence_whose_column_was_not_loaded_stays(box):
    box.db.script("create table t(id serial, n integer); insert into t values (1000, 0)")
    box.write("a.csv", "n\n1\n")
    box.write("b.csv", "n\n2\n")
    box.load(source="?.csv")
    same(box.rows("select nextval('t_id_seq')"), [(3,)])
