"""Where MySQL and MariaDB would bend a value, commit, or lose a row."""
import os
import select
import socket
import threading
from contextlib import closing
from urllib.parse import quote

import maria_server
from databases import Maria, OwnMaria
from harness import counts, holds, numbered, same, test, until

PLAIN = "create table t(id integer, n integer)"
# A type, then for each field what the server holds, or None if it must be rejected.
VALUES = {
    "tinyint unsigned": {"255": "255", "256": None, "-1": None},
    "tinyint(1)": {"yes": "1", "false": "0", "2": None},
    "bigint unsigned": {"18446744073709551615": "18446744073709551615", "18446744073709551616": None, "-1": None},
    "year": {"2024": "2024", "24": None},
    "bit(3)": {"5": "5", "8": None},
    "decimal(5,2) unsigned": {"1.5": "1.50", "1.234": None, "-1": None},
    "float": {"0.1": "0.1", "16777217": None, "nan": None, "inf": None},
    "double(6,2)": {"1.25": "1.25", "1.255": None},
    "datetime": {"2024-01-01 10:00:00": "2024-01-01 10:00:00", "2024-01-01 10:00:00.5": None, "0000-00-00": None},
    "time": {"2:05 PM": "14:05:00", "30:00:00": "30:00:00", "-838:59:59": "-838:59:59", "839:00:00": None, "30:00:00.5": None, "25:61": None},
    "timestamp null": {"2024-01-01 10:00:00+02:00": "2024-01-01 08:00:00", "1960-01-01 00:00:00": None},
    "varchar(3)": {"é😀'": "é😀'", "abc ": None, "\\N": "\\N", '"a\t\n"': "a\t\n"},
    "tinytext": {"é" * 127: "é" * 127, "é" * 128: None, "a" * 255 + " ": None},
    "varchar(9) character set latin1": {"Größe": "Größe", "北": None},
    "varchar(9) character set ucs2": {"北": "北", "😀": None},
    "enum('b', '7', 'a')": {"a": "a", "7": "7", "1": None, "A": None, "a ": None, "c": None, '""': None},
    "set('a', 'b', 'it''s')": {'"a,b"': "a,b", "3": None, '"a,B"': None, '"a,,b"': None, '""': "", '"b,it\'s"': "b,it's"},
    "binary(2)": {"\\x4127": "A'", "\\x41": None},
    "json": {"[1]": "[1]", "[1": None, f"[{'7' * 30}]": None if maria_server.MYSQLD else f"[{'7' * 30}]"},
}


@test(on=(Maria,), cases={f"{kind} {way}": (kind, *how) for kind in VALUES for way, how in
                          {"singly": (0, "text"), "as arrays": (40, "text"), "by LOAD DATA": (40, "blob")}.items()})
def a_value_is_kept_or_rejected(box, kind, padding, spare):
    """Padding makes the rows many enough to go at once. Arrays need long fields, and no blob."""
    box.db.raw(f"create table t(id integer, v {kind}, spare {spare})")
    fields = [*VALUES[kind], *[""] * padding]
    box.write("in.csv", "id,v,spare\n" + "".join(f"{i},{field},{'x' * 50}\n" for i, field in enumerate(fields)))
    box.load("decimal_mark=point", exit=1)
    shown = "v + 0" if kind.startswith("bit") else "v"
    same(box.db.raw(f"select id, convert({shown}, char) from t order by id"),
         [(i, VALUES[kind].get(field)) for i, field in enumerate(fields) if not field or VALUES[kind][field] is not None])
    box.gantry("extract", box.db.target, "out.csv", "table=t")
    box.db.raw("create table u like t")
    box.load("table=u", source="out.csv")
    same(box.db.raw("select * from u order by id"), box.db.raw("select * from t order by id"))


@test(on=(Maria,))
def arrays_keep_every_byte_of_text(box):
    texts = [None, "", "\\N", "\\", "a\\tb", "\0" + "12", "it's\r\n\tso", "é😀", "x" * 400000] * 5 + ["y" * 600000] + ["z"] * 9000
    box.db.raw("create table t(id integer, v longtext)")
    box.write("in.csv", "id,v\n" + "".join(f"{i}," + ("" if text is None else f'"{text}"') + "\n" for i, text in enumerate(texts)))
    box.load("commit_rows=45")
    same(box.db.raw("select v from t order by id"), [(text,) for text in texts])


@test(on=(Maria,))
def counters_and_small_integers(box):
    box.db.raw("create table t(id integer auto_increment primary key, n tinyint(1), twice integer as (n * 2))")
    box.write("in.csv", "id,n\n0,5\n7,1\n,0\n")
    box.load("n.type=integer")
    same(box.rows(), [(0, 5, 10), (7, 1, 2), (8, 0, 0)])


@test(on=(Maria,))
def an_upsert_changes_only_the_row_with_its_key(box):
    box.db.raw("create table t(id integer primary key, n integer unique); insert into t values (1, 1), (2, 2)")
    box.write("in.csv", "id,n\n3,1\n2,5\n4,2\n")
    same(counts(box.load("operation=upsert", exit=1)), (2, 1, 0))
    same(box.rows(), [(1, 1), (2, 5), (4, 2)])


@test(on=(Maria,))
def a_prefix_is_not_the_key(box):
    box.db.raw("create table t(id varchar(9) character set latin1, v integer, unique (id(3))); insert into t values ('abcX', 0)")
    box.write("in.csv", "id,v\nabcY,1\nĀ,1\nabcX,2\n")
    same(counts(box.load("operation=upsert", "key=id", exit=1)), (1, 2, 0))
    same(box.rows(), [("abcX", 2)])


@test(on=(Maria,))
def rejects_do_not_use_up_the_ids(box):
    box.db.raw("create table t(id smallint auto_increment primary key, n integer unique)")
    box.write("in.csv", "n\n" + "".join(f"{i - (i % 20 == 0)}\n" for i in range(1, 10001)))
    same(counts(box.load("before_sql=set unique_checks = 0", exit=1)), (9500, 500, 0))


@test(on=(Maria,), cases={"smallint": ("smallint", "text"), "as arrays": ("int", "text"), "by LOAD DATA": ("int", "blob")})
def generated_ids_leave_no_gap(box, kind, spare):
    box.db.raw(f"create table t(id {kind} auto_increment primary key, n integer, spare {spare})")
    for name, count in (("a", 30000), ("b", 33), ("c", 100)):
        box.write(f"{name}.csv", "n,spare\n" + f"1,{'x' * 30}\n" * count)
    box.load(source="?.csv")
    same(box.rows("select count(*), max(id) from t"), [(30133, 30133)])


@test(on=(Maria,), cases={"tinyint": ("tinyint",), "int": ("int",)})
def generated_ids_do_not_run_into_given_ones(box, kind):
    box.db.raw(f"create table t(id {kind} auto_increment primary key, n integer unique)")
    box.write("in.csv", "id,n\n" + "".join(f"{'' if i <= 40 or i in (90, 92) else i},{i}\n" for i in range(1, 121)) + "121,5\n")
    box.load(exit=1)
    same(box.rows(), [(i, i) for i in range(1, 121)])


@test(on=(Maria,))
def a_duplicate_elsewhere_is_not_skipped(box):
    box.db.raw("create table t(id integer primary key, n integer); create table seen(n integer primary key);"
               "create trigger note after insert on t for each row insert into seen values (new.n)")
    box.write("in.csv", "id,n\n1,1\n2,1\n1,2\n")
    same(counts(box.load("on_duplicate=skip", exit=1)), (1, 1, 1))


@test(on=(Maria,))
def a_trigger_may_refuse_a_row(box):
    box.db.raw(f"{PLAIN}; create trigger no before insert on t for each row if new.n = 50 then "
               "signal sqlstate '45000' set message_text = 'not fifty'; end if")
    box.write("in.csv", numbered(100))
    holds(box.load(exit=1)["said"], "in.csv:51: not fifty")
    same(box.count(), 99)


@test(on=(Maria,), cases={words: (setup, settings, code, words) for setup, settings, code, words in [
    (PLAIN + " engine = MyISAM", [], 2, "cannot roll back"),
    ("create table u(id integer, n integer); create view t as select * from u", [], 2, "a view"),
    (PLAIN + "; create table gantry_ledger(n integer) engine = MyISAM", [], 2, "cannot be the ledger"),
    (PLAIN, ["after_sql=insert into t values (1, 1); /* ; */ alter table t add x integer"], 2, 'commit at "alter table'),
    (PLAIN, ["before_sql=insert into t valus (1, 1)"], 2, "syntax"),
    (PLAIN + "; create procedure p() commit", ["before_sql=call p()"], 4, "ended the transaction"),
    ("create table t(id integer primary key, n integer); create table c(id integer, foreign key (id) references t(id) "
     "on delete cascade)", ["truncate=true"], 4, "refer to it"),
]})
def what_would_break_a_promise_is_refused(box, setup, settings, code, words):
    box.db.raw(setup)
    box.write("in.csv", numbered(3))
    holds(box.load(*settings, exit=code)["said"], words)
    same(box.count(), 0)


@test(on=(Maria,))
def text_passes_through_except_into_ucs2(box):
    box.db.raw("create table t(id integer, own varchar(9) character set sjis, wide varchar(9) character set ucs2)")
    source = ("id,own,wide\n" + "".join(f"{i},表示,ソ表\n" for i in range(50))).encode("shift_jis")
    box.write("in.csv", source)
    words = ["encoding=shift_jis", "pass_through_mode=true"]
    box.load(*words)
    same(box.rows("select distinct hex(own), hex(wide) from t"), [("955C8EA6", "30BD8868")])
    box.gantry("extract", box.db.target, "out.csv", "table=t", *words)
    same((box.folder / "out.csv").read_bytes(), source)
    same(box.gantry("extract", box.db.target, "-", "query=select distinct own from t", "header=false", *words).stdout,
         "表示\n".encode("shift_jis").decode(errors="surrogateescape"))


@test(on=(Maria,))
def a_user_with_few_rights_and_a_password(box):
    user = box.db.database
    box.db.raw(f"{PLAIN}; create user {user}@localhost identified by 'se@cret'; grant insert on t to {user}@localhost")
    box.write("in.csv", numbered(100))
    done = box.gantry("load", "in.csv", box.db.server.url(user, f"{user}:se%40cret"), "table=t")
    holds(done.stderr, "all or nothing")
    said = done.stderr + box.gantry("load", "in.csv", box.db.server.url(user, f"{user}:se@cret"), "table=t", exit=2).stderr
    assert "cret" not in said + "".join(path.read_text() for path in box.folder.glob("state/gantry/runs/*/*") if path.suffix != ".rejects"), said
    box.write(".my.cnf", f"[client]\nuser = {user}\npassword = se@cret\nsocket = {box.db.server.socket}\n")
    box.gantry("load", "in.csv", f"mysql:///{user}", "table=t")
    same(box.count(), 200)


class Unusual(OwnMaria):
    settings = ("--local-infile=0", "--sql-mode=NO_BACKSLASH_ESCAPES", "--character-set-server=latin1", "--max-allowed-packet=1M",
                "--init-connect=set names latin1")
    env = {"TZ": "Europe/Berlin"}


@test(on=(OwnMaria,))
def after_a_reject_rows_go_in_bulk_again(box):
    box.db.raw("create table t(id integer primary key, n integer); insert into t values (5, 0)")
    box.write("in.csv", numbered(20000))
    same(counts(box.load(exit=1)), (19999, 1, 0))
    assert int(box.db.raw("show global status like 'Com_insert'")[0][1]) < 6000


@test(on=(Unusual,))
def the_server_s_settings_change_no_value(box):
    box.db.raw("create table t(id integer, body longtext, at timestamp null)")
    box.write("in.csv", "id,body,at\n" + "1,é\\n😀,2024-07-01 12:00\n" * 40 + "2,,2024-07-01 12:00Z\n"
              f"3,,2024-10-27 01:30Z\n4,,2024-10-27 00:30Z\n5,,2024-03-31 02:30\n6,{'x' * 2000000},\n")
    holds(box.load(exit=1)["said"], "max_allowed_packet", "time_zone=UTC")
    box.write("in.csv.ERR", "id,body,at\n3,,2024-10-27 01:30Z\n4,,2024-10-27 00:30Z\n")
    box.db.raw("delete from t where id in (3, 4)")
    box.gantry("reload", "in.csv", f"target={box.db.target}?time_zone=UTC")
    same(box.gantry("extract", box.db.target, "-", "table=t", "header=false").stdout.splitlines()[39:],
         ["1,é\\n😀,2024-07-01 10:00:00+00:00", "2,,2024-07-01 12:00:00+00:00", "3,,2024-10-27 01:30:00+00:00",
          "4,,2024-10-27 00:30:00+00:00"])


@test(on=(Maria,))
def a_lock_is_waited_for_until_a_stop(box):
    box.db.raw("create table t(id integer primary key, n integer)")
    box.write("in.csv", numbered(100))
    with closing(maria_server.Session(box.db.server.socket, box.db.database)) as other:
        other.run("begin; insert into t values (50, 0)")
        box.load("--detach")
        until(lambda: box.status()["tasks"][0]["held_back"] == "a lock", box.status)
        box.gantry("cmd", "in.csv", "stop")
        box.gantry("wait", "in.csv", exit=5)
    box.load("--resume")
    same(box.count(), 100)


@test(on=(Maria,))
def a_server_that_asks_for_a_file_gets_nothing(box):
    """A relay to the real server, which answers the first LOAD DATA and then a SELECT by naming a file."""
    box.db.raw("create table t(id integer, n blob)")
    box.write("in.csv", numbered(100))
    box.write("private", "the private words")
    heard = []

    def relay(client, trigger):
        with client, socket.socket(socket.AF_UNIX) as server:
            server.connect(str(box.db.server.socket))
            while data := (ready := select.select([client, server], [], [])[0][0]).recv(1 << 20):
                heard.append(data)
                if ready is client and trigger in data:
                    request = b"\xfb" + os.fsencode(box.folder / "private")
                    client.sendall(len(request).to_bytes(3, "little") + b"\1" + request)
                    heard.append(client.recv(1 << 20))
                    return
                (server if ready is client else client).sendall(data)

    def serve(listener, trigger):
        while True:
            threading.Thread(target=relay, args=(listener.accept()[0], trigger), daemon=True).start()

    for number, trigger in enumerate((b"LOAD DATA", b"SELECT concat")):
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(path := str(box.folder / f"relay{number}"))
        listener.listen()
        threading.Thread(target=serve, args=(listener, trigger), daemon=True).start()
        box.gantry("load", "in.csv", f"mysql://root@{quote(path, safe='')}/{box.db.database}", "table=t", "retries=0", exit=4)
        assert any(trigger in data for data in heard) and not any(b"private words" in data for data in heard)
