"""One source, one load, and what must come of it."""
from databases import EVERY
from harness import DIRTY_TABLE, counts, dirty, holds, same, test

PAIR = "create table t(id integer, body text)"
TEXTS = "create table t(a text, b text)"


def case(setup, source, rows, *settings, exit=0, says=(), tally=None, err=None, query="select * from t order by 1"):
    return (dict(setup=setup, source=source, rows=rows, settings=settings, exit=exit, says=says, tally=tally,
                 err=err, query=query),)


def check(box, spec):
    box.db.script(spec["setup"])
    box.write("in.csv", spec["source"])
    status = box.load(*spec["settings"], exit=spec["exit"])
    holds(status["said"], *spec["says"])
    if spec["rows"] is not None:
        same(box.rows(spec["query"]), spec["rows"])
    if spec["tally"]:
        same(counts(status), spec["tally"])
    if spec["err"] is not None:
        same(box.read("in.csv.ERR"), spec["err"])


test(check, on=EVERY, cases={
    "null is not empty": case("create table t(id integer, s text, n integer)", 'id,s,n\n1,,\n2,"",""\n3,NA, \n',
                              [(1, None, None), (2, "", None), (3, "NA", None)], err=""),
    "null markers": case("create table t(id integer, s text, n integer)", 'id,s,n\n1,NA,-\n2,"NA", NA\n',
                         [(1, None, None), (2, "NA", None)], "null=NA,-"),
    "trim": case(PAIR, 'id,body\n1, a \n2,  \n3," b "\n', [(1, "a"), (2, None), (3, "b")], "trim=true"),
    "text is kept as written": case(PAIR, "id,body\n1, a \n2,D:\\new\\N\n3,3\" x 4\"\n",
                                    [(1, " a "), (2, "D:\\new\\N"), (3, '3" x 4"')]),
    "broken quotes cost one line": case(PAIR, 'id,body\n1,"a"b\n2,"open\n3,"x"\n4,"never\n5,y', [(3, "x"), (5, "y")],
                                        exit=1, err='id,body\n1,"a"b\n2,"open\n4,"never\n', says=["in.csv:5:"]),
    "line ends of all kinds": case(PAIR, '\ufeff"id",body\r1,"a\r\nb"\r\n2,c\n3,d', [(1, "a\r\nb"), (2, "c"), (3, "d")]),
    "empty rows": case(PAIR, "\n\nid,body\n\n1,a\n,\n  \n2,b\n\n", [(1, "a"), (2, "b")], tally=(2, 0, 4)),
    "empty rows loaded": case("create table t(n integer)", "n\n1\n\n2\n", [(3, 2)], "empty_rows=load",
                              query="select count(*), count(n) from t"),
    "field counts": case(PAIR, "id,body\n1\n2,b,c\n3,c\n4,d,\n", [(3, "c")], exit=1, tally=(1, 3, 0),
                         says=["1 field, expected 2"]),
    "invalid bytes": case(PAIR, "id,body\n1,é\n" + "2,a\n" * 30000 + "3,cr\udceape\n", None, exit=1,
                          err="id,body\n3,cr\udceape\n", says=["in.csv:30003:", "encoding", "cr\\xeape"]),
    "escape": case(PAIR, 'id,body\n1,"a\\"b\\\\"\n', [(1, 'a"b\\')], "escape=\\"),
    "no quote": case(PAIR, 'id,body\n1,"a\n', [(1, '"a')], "quote=none"),
    "long delimiter": case(PAIR, 'id::body\n1::a:b\n2::"c::d"\n', [(1, "a:b"), (2, "c::d")], "delimiter=::"),
    "a long record is rejected whole": case(PAIR, 'id,body\n1,"top\n2,decoy\n' + "x" * 3000 + '"\n3,c\n', [(3, "c")],
                                            "max_record=1KB", exit=1, tally=(1, 1, 0), says=["max_record"],
                                            err='id,body\n1,"top\n2,decoy\n' + "x" * 3000 + '"\n'),
    "a record of many blocks": case(PAIR, f'id,body\n1,"{"ab," * 900000}"\n2,c\n', [(1, "ab," * 900000), (2, "c")]),
    "a line past the lookahead": case(PAIR, f"id,body\n1,{'x' * 30_000_000}\r\n2,c\n3\n", [(2, "c")], exit=1,
                                      err=f"id,body\n1,{'x' * 30_000_000}\r\n3\n", says=["in.csv:4:"]),
    "endless broken quotes": case(TEXTS, "a,b\n" + 'x",y,"z\n' * 300000, [], "max_rejects=unlimited", exit=1,
                                  tally=(0, 300000, 0)),
    "only a header": case(PAIR, "id,body", [], tally=(0, 0, 0)),
    "nothing at all": case(PAIR, "", [], tally=(0, 0, 0)),

    "semicolons": case(PAIR, "ID;Body\n1;a,b\n", [(1, "a,b")], says=["semicolon"]),
    "tabs without a header": case(PAIR, "1\ta\n2\tb\n", [(1, "a"), (2, "b")], says=["no header"]),
    "two delimiters fit": case(TEXTS, "a1,b;c\nd,e;f\n", [], exit=2, says=["delimiter"]),
    "a title": case(PAIR, "Stock report,\n,\nid,body\n1,a\n", [(1, "a")], says=["2 lines passed over"]),
    "a title over a new table": case("", "Stock report\nid,body\n1,a\n2,b\n", [(1, "a"), (2, "b")]),
    "skip": case(PAIR, 'a "title\nmore,of,it\nid,body\n1,a\n', [(1, "a")], "skip=2"),
    "a value that equals a name": case(PAIR, "1,body\n2,b\n", [], exit=2, says=["set header"]),
    "a comment that holds the delimiter": case(TEXTS, "# by x, v2\nb,a\n1,2\n", [("2", "1")]),
    "a title that could be a row": case(PAIR, "7,\nid,body\n9,y\n", [], exit=2, says=["skip=1"]),
    "a header of years": case('create table t(a text, b text, "2023" integer, "2024" integer)',
                              "a,b,2023,2025\nx,y,1,2\n", [], exit=2, says=["2025"]),
    "other names above figures": case(TEXTS, "Postcode,Town\n01067,Dresden\n", [], exit=2, says=["header=false"]),
    "a space after every delimiter": case(PAIR, '"id", "body"\n1, a\n2, "b, c"\n', [(1, "a"), (2, "b, c")]),
    "a space except before quotes": case(PAIR, 'id, body\n1, a\n2,"b, c"\n', [(1, "a"), (2, "b, c")]),
    "copy text": case(PAIR, "1\ta\\nb\n2\t\\N\n", [], exit=2, says=["format"]),
    "a header that names nothing": case(PAIR, "key,words\n1,a\n", [], exit=2, says=["header=false"]),
    "a broken first record": case(PAIR, "1\n2,b\n3,c\n", [(2, "b"), (3, "c")], exit=1, err="1\n"),
    "names ignore case and punctuation": case(
        "create table t(unit_price integer, qty integer, unit text default 'cm')", "QTY , Unit-Price\n1,2\n",
        [(2, 1, "cm")]),
    "an unknown field": case(PAIR, "id,bdoy\n1,a\n", [], exit=2, says=["bdoy", "did you mean body"]),
    "an unknown field ignored": case(PAIR, "id,x,body\n1,y,a\n", [(1, "a")], "extra_fields=ignore"),
    "a repeated name": case(PAIR, "id,body,body\n1,a,b\n", [], exit=2, says=["already filled"]),
    "a missing required column": case("create table t(id integer, s text not null)", "id\n1\n", [], exit=2,
                                      says=["s.value"]),
    "from, value and ignore": case(
        "create table t(id integer, body text, origin text, line integer, n integer)", "Key,junk,body\n1,x,a\n",
        [(1, "a", "in.csv", 2, 7)], "id.from=Key,junk.type=ignore,origin.value=$file,line.value=$line,n.value=7"),
    "from by number": case(PAIR, "a,1\nb,2\n", [(1, "a"), (2, "b")], "id.from=2"),
    "a new table": case("", "Order No,Size,size,,Zip\n1,a,b,c,0042\n", [(1, "a", "b", "c", "0042")],
                        "order_no.type=integer", query="select order_no, size, size_2, column_4, zip from t"),
    "a new table without a header": case("", "1,a\n2,b\n", [(1, "a"), (2, "b")],
                                         query="select column_1, column_2 from t order by 1"),
    "names stay text": case('create table t("a""; drop table t; --" text, "select" text)',
                            '"a""; drop table t; --",select\nx,y\n', [("x", "y")]),

    "declared types are enforced": case(
        "create table t(id integer, s smallint, v varchar(3), p numeric(4,2), d date)",
        "id,s,v,p,d\n1,12.0,abc,1,2024-02-29\n2,40000,a,1,\n3,1,abcd,1,\n4,1,a,1.239,\n5,1,a,100,\n6,1,a,1,2023-02-29\n",
        [(1, 12)], exit=1, query="select id, s from t", says=["p.round=true"]),
    "formats": case("create table t(d date, p numeric(8,2))", "d;p\n5.3.2021;1.480,255\n", [("2021-03-05", "1480.26")],
                    "date_format=%d.%m.%Y", "decimal_mark=comma,thousands_mark=.,round=true",
                    query="select cast(d as text), cast(p as text) from t"),
    "a type that contradicts the table": case(PAIR, "id,body\n1,a\n", [], "id.type=date", exit=2, says=["listed as date"]),
    "constraints": case(
        "create table o(id integer primary key); insert into o values (1); create table t(id integer primary key,"
        " o integer references o, q integer not null check (q > 0), u text unique)",
        "id,o,q,u\n1,1,5,a\n2,9,5,b\n1,1,5,c\n3,1,0,d\n4,1,,e\n5,1,5,a\n6,,5,b\n", [(1,), (6,)], exit=1,
        tally=(2, 5, 0), query="select id from t order by 1"),
    "a deferred foreign key": case(
        "create table o(id integer primary key); insert into o values (1);"
        "create table t(id integer, o integer references o deferrable initially deferred)",
        "id,o\n1,1\n2,9\n3,1\n", [(1, 1), (3, 1)], exit=1, err="id,o\n2,9\n"),
    "a generated column": case("create table t(a integer, b integer generated always as (a * 2) stored, c text)",
                               "1,x\n2,y\n", [(1, 2, "x"), (2, 4, "y")]),
})

RAISE = PAIR + "; create table audit(id integer); create trigger a after insert on t begin insert into audit values (new.id); "
THREE = "id,body\n1,a\n2,no\n3,c\n4,no\n5,e\n"
AUDITED = "select id from t union all select id from audit order by 1"

test(check, cases={
    **{f"a trigger raises {how} under commit={commit}": case(
        RAISE + f"select raise({how}, 'not this') where new.body = 'no'; end", THREE,
        [(1,), (1,), (3,), (3,), (5,), (5,)], f"commit={commit}", exit=1, tally=(3, 2, 0), says=["not this"],
        err="id,body\n2,no\n4,no\n", query=AUDITED)
       for how in ("abort", "fail", "rollback") for commit in ("batch", "task")},
    "a trigger discards": case(PAIR + "; create trigger b before insert on t when new.body = 'no' begin select raise(ignore); end",
                               THREE, [(1, "a"), (3, "c"), (5, "e")], tally=(3, 0, 2), err=""),
    "a trigger's own conflict clause holds": case(
        "create table t(id integer, body text, location text, conflict_zone text); create table seen(b text primary key);"
        "create trigger a after insert on t begin insert or ignore into seen values (new.body); end",
        THREE, [(4,)], tally=(5, 0, 0), query="select count(*) from seen"),
    **{f"on conflict {how} is overridden": case(
        f"create table t(id integer primary key on conflict {how} {more}, body text)",
        "id,body\n1,a\n1,b\n2,c\n", [(1, "a"), (2, "c")], exit=1, tally=(2, 1, 0))
       for how, more in (("replace", ""), ("ignore", "autoincrement"), ("rollback", ""))},
    "the sequence ends past the ids": case("create table t(id integer primary key autoincrement, body text)",
                                           "id,body\n50,a\n50,b\n", [(50,)], exit=1,
                                           query="select seq from sqlite_sequence"),
    "a null rowid is generated": case("create table t(id integer not null primary key, body text)", "id,body\n7,a\n,b\n",
                                      [(7, "a"), (8, "b")]),
    "a function refuses a row": case("create table t(id integer, j text check (json_extract(j, '$.a') > 0))",
                                     'id,j\n1,"{""a"":1}"\n2,{\n3,"{""a"":3}"\n', [(1,), (3,)], exit=1,
                                     query="select id from t"),
    "affinity bends nothing": case(
        "create table t(id integer, n numeric, r real, u uuid, x)",
        "id,n,r,u,x\n1,9007199254740993,0.1,12,007\n2,40000000000000000001,,,\n3,,9007199254740993,,\n4,,,0042,\n5,,NaN,,\n6,,,1e3,\n",
        [(1, 9007199254740993, 0.1, 12, "007")], exit=1, tally=(1, 5, 0)),
    "a wide decimal keeps its digits": case("", "n\n12345678901234567890.12\n", [("12345678901234567890.12",)],
                                            "n.type=decimal(30,2)"),
    "a float in a text column": case(TEXTS, "a,b\n0.30000000000000004,5/3/2021\n", [("0.30000000000000004", "2021-03-05")],
                                     "a.type=float", "b.type=date", "b.format=%d/%m/%Y"),
    "nul and blob": case("create table t(s text, b blob)", "s,b\nle\0ft,\\x00ff\n", [("le\0ft", b"\0\xff")]),
    "strict, without rowid, wal": case("pragma journal_mode=wal; create table t(id int primary key, v any) strict, without rowid",
                                       "id,v\n1,007\n1,x\n,y\n", [(1, "007")], exit=1),
    "a utf-16 database": case("pragma encoding='utf-16le';" + PAIR, "id,body\n1,crêpe\n", [(1, "crêpe")]),
    "other spellings of types": case("create table t(a int32, b float64, c point)", "a,b,c\n1,2,x\nten,2,x\n1,ten,x\n",
                                     [(1, 2, "x")], exit=1),
    "a view": case(TEXTS.replace(" t(", " u(") + "; create view t as select * from u", "a,b\n1,2\n", [], exit=2, says=["view"]),
})


@test(on=EVERY, cases={" ".join(settings): (seed, settings) for seed, settings in enumerate(
    [["partitions=1"], ["partitions=5", "commit_rows=97"], ["partitions=256"], ["commit=task"], ["rate=400000/s"]])})
def partitions_and_commits_change_nothing(box, seed, settings):
    source, rows, loaded, rejected = dirty(seed, 20000)
    box.db.script(DIRTY_TABLE)
    box.write("in.csv", source)
    status = box.load("max_rejects=unlimited", "create_suc=true", "create_mes=true", *settings, exit=1)
    same(box.rows(), rows)
    same((box.read("in.csv.SUC"), box.read("in.csv.ERR")), (loaded, rejected))
    same(len(box.read("in.csv.MES").splitlines()), status["rejected"])
    partitions = status["tasks"][0]["partitions"]
    same([p["number"] for p in partitions], list(range(1, len(partitions) + 1)))
    same(tuple(map(sum, zip(*map(counts, partitions)))), counts(status))
    assert all(p["loaded"] > 0 for p in partitions)
