"""Encodings, fixed width, COPY text, pass-through and compression."""
import gzip
import lzma
import os
import signal
import subprocess

from cli.test_records import PAIR, case, check
from databases import EVERY, Postgres, Sqlite
from harness import DIRTY_TABLE, counts, dirty, holds, numbered, same, test, until
from postgres_server import psql

FIXED = ("format=fixed", "id.at=1-3", "body.at=4-9")

test(check, on=EVERY, cases={
    **{f"encoding {name}": case(PAIR, f'id;body\r\n1;"{word};x"\r\n2;{word}'.encode(codec), [(1, word + ";x"), (2, word)],
                                *([f"encoding={name}"] if declared else []))
       for name, codec, word, declared in (
           ("windows-1252", "cp1252", "crêpe €", True), ("koi8-r", "koi8-r", "блин", True),
           ("shift_jis", "shift_jis", "ポ表ソ", True), ("gb18030", "gb18030", "北京😀", True),
           ("iso-2022-jp", "iso2022_jp", "東京", True), ("ibm037", "cp037", "crêpe", True),
           ("utf-16be", "utf-16-be", "ਊ😀", True), ("utf-16", "utf-16", "ਊ😀", False),
           ("utf-32", "utf-32", "é", False), ("latin1", "utf-8-sig", "é", True))},
    "half a character is no delimiter": case(PAIR, "id|body\n1|ポ\n".encode("shift_jis"), [(1, "ポ")], "encoding=shift_jis"),
    "an undeclared encoding": case(PAIR, b"id,body\n1,a\n2,cr\xeape\n", [], exit=2, says=["in.csv:3:", "encoding"]),
    "an unknown encoding": case(PAIR, "id,body\n", [], "encoding=klingon", exit=2, says=["iconv -l"]),
    "a byte that the encoding lacks": case(PAIR, b"id,body\n" + b"1,a\n" * 300 + b"2,\x81\n", None, "encoding=cp1252", exit=1,
                                           says=["in.csv:302:", "encoding cp1252"], err="id,body\n2,\udc81\n"),
    "a length in characters": case("create table t(s varchar(3))", "s\nééé\néééé\n".encode("latin1"), [("ééé",)],
                                   "encoding=latin1", exit=1, says=['"éééé"']),
    "a marker beyond ASCII": case(PAIR, "id,body\n1,–\n".encode("cp1252"), [(1, None)], "encoding=cp1252", "null=–"),

    "fixed": case(PAIR, '001 café  x\r\n\n  2\n  3"a,b"\n', [(1, "café"), (2, None), (3, '"a,b"')], *FIXED, tally=(3, 0, 1)),
    "fixed, with a header": case(PAIR, "ID BODY\n  1a\n", [(1, "a")], *FIXED, "header=true"),
    "fixed fields may overlap": case("", "20210305\n", [("2021-03-05", 2021)], "format=fixed", "d.at=1-8", "d.format=%Y%m%d",
                                     "y.at=1-4", query="select cast(d as text), y from t"),
    **{f"record_length in {name}": case(PAIR, "001éé    002ab    003".encode(name), [(1, "éé"), (2, "ab")], *FIXED,
                                        "record_length=9", f"encoding={name}", exit=1, says=["shorter than record_length"],
                                        err="003".encode(name).decode(errors="surrogateescape"))
       for name in ("utf-8", "latin1", "utf-16le", "ibm037")},
    "record_length, and a last line end": case(PAIR, "001a     \n", [(1, "a")], *FIXED, "record_length=9"),
    "bytes, in pass-through": case(PAIR, "001ééé002a     ".encode(), [(1, "ééé"), (2, "a")], *FIXED, "record_length=9",
                                   "pass_through_mode=true"),
    "a place that is missing": case(PAIR, "1\n", [], "format=fixed", "id.type=integer", exit=2, says=["at=1-20"]),
    "a place without the format": case(PAIR, "1\n", [], "id.at=1-2", exit=2, says=["format = fixed"]),
    "a bar in pass-through": case(PAIR, "id|body\n1|a\n", [], "pass_through_mode=true", exit=2, says=["delimiter"]),
    "a marker in pass-through": case(PAIR, "id,body\n", [], "pass_through_mode=true", "null=NA", exit=2, says=["null may hold"]),

    "copy text": case(PAIR, '1\ta\\tb\\nc\\\\\n2\t\\N\n3\t\n4\t"q"\\\\N\n5\t\\303\\xa9\\.\n6\ta\\\tb\\\nc\n\\.\n',
                      [(1, "a\tb\nc\\"), (2, None), (3, ""), (4, '"q"\\N'), (5, "é."), (6, "a\tb\nc")], "format=copy",
                      tally=(6, 0, 1)),
    "copy text has no comments or empty rows": case("create table t(a text, b text)", "# z\tx\n\t\n", [("", ""), ("# z", "x")], "format=copy"),
    "a mainframe's line ends": case(PAIR, "id,body\x851,a\x85".encode("cp037"), [(1, "a")], "encoding=ibm037"),
    "record_length, and line ends": case(PAIR, "001a     \n002b     \n", [], *FIXED, "record_length=9", exit=2, says=["leave out"]),
    "copy text into a new table": case("", "a\t1\nb\t\\N\n", [("a", 1), ("b", None)], "format=copy"),
})


@test(on=(Postgres,))
def what_copy_writes_loads_the_same(box):
    box.db.script("create table u as select i, chr(i) || '\\' || chr(i) s, decode(lpad(to_hex(i), 2, '0'), 'hex') b,"
                  " nullif(i % 3, 0) / 7.0::float f from generate_series(1, 255) i; create table t (like u)")
    box.write("in.csv", subprocess.run(["psql", box.db.url, "-Xqc", "copy u to stdout"], capture_output=True).stdout)
    box.load("format=copy")
    same(box.rows(), box.rows("select * from u order by 1"))


JAPANESE = "id,名前\n1,ポ表\n1,ソ\n".encode("shift_jis")


@test
def sqlite_keeps_the_bytes_in_pass_through(box):
    box.write("in.csv", JAPANESE)
    box.load("pass_through_mode=true", "encoding=shift_jis")
    same(box.rows("select cast(名前 as blob) from t"), [("ポ表".encode("shift_jis"),), ("ソ".encode("shift_jis"),)])


@test
def a_utf16_file_gets_converted_text(box):
    box.db.script("pragma encoding = 'UTF-16le'; create table t(id integer, 名前 text)")
    box.write("in.csv", JAPANESE)
    box.load("pass_through_mode=true", "encoding=shift_jis")
    same(box.rows("select 名前 from t"), [("ポ表",), ("ソ",)])


@test(on=(Postgres,), cases={"insert": ("insert", 1, "ポ表"), "upsert": ("upsert", 0, "ソ")})
def a_server_is_told_the_encoding(box, operation, exit, kept):
    box.db.script("create table t(id integer constraint 鍵 primary key, 名前 text, origin text)")
    box.write("in.csv", JAPANESE)
    said = box.load("pass_through_mode=true", "encoding=cp932", "origin.value=東京", f"operation={operation}", exit=exit)["said"]
    holds(said, "鍵" * exit)
    same(box.rows(), [(1, kept, "東京")])


@test(on=(Postgres,))
def a_server_without_an_encoding_gets_the_bytes(box):
    name = box.db.database + "_raw"
    psql(box.db.url, f"create database {name} encoding 'SQL_ASCII' locale 'C' template template0")
    box.write("in.csv", b"id,s\n1,\xe9\n")
    box.gantry("load", "in.csv", box.db.server.url(name), "table=t", "pass_through_mode=true", "encoding=latin1")
    same(psql(box.db.server.url(name), "select encode(s::bytea, 'hex') from t").strip(), "e9")


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


PACKERS = {"gzip": (gzip.compress,), "xz": (lzma.compress,), "zstd": (zstd,)}
FORMS = {"utf-16": ("utf-16", bytes, []), "latin1": ("latin1", bytes, ["encoding=latin1"]),
         "gb18030": ("gb18030", bytes, ["encoding=gb18030"]),
         **{name: ("utf-8", lambda data, pack=pack: pack(data[:99999]) + pack(b"") + pack(data[99999:]), [])
            for name, (pack,) in PACKERS.items()}}


@test(on=EVERY[1:], cases={name: FORMS[name] for name in ("utf-16", "gzip")})
@test(cases=FORMS)
def a_killed_load_resumes_to_the_same_bytes(box, codec, pack, settings):
    source, rows, loaded, rejected = dirty(5, 30000)
    box.db.script(DIRTY_TABLE)
    box.write("in.csv", pack(source.encode(codec)))
    settings = [*settings, "max_rejects=unlimited", "create_suc=true", "commit_rows=500"]
    pid = box.load(*settings, "rate=20000/s", "--detach")["pid"]
    until(lambda: box.count() > 3000)
    os.kill(pid, signal.SIGKILL)
    box.gantry("wait", "in.csv", exit=None)
    box.load(*settings, "--resume", exit=1)
    same(box.rows(), rows)
    same([(box.folder / name).read_bytes() for name in ("in.csv.SUC", "in.csv.ERR")], [loaded.encode(codec), rejected.encode(codec)])


@test(cases=FORMS)
def rejects_are_reloaded_in_their_own_form(box, codec, pack, settings):
    box.db.script("create table t(id integer, s text, n integer, line integer)")
    box.write("in.csv", pack("id,s,n\n1,é,?\n2,b,2\n3,ü,x".encode(codec)))
    box.load(*settings, "line.value=$line", exit=1)
    box.gantry("reload", "in.csv", "null=?", exit=1)
    same(box.rows(), [(1, "é", None, 2), (2, "b", 2, 3)])
    same((box.folder / "in.csv.ERR").read_bytes(), "id,s,n\n3,ü,x".encode(codec))


@test(cases={f"{name} {how}": (pack, damage) for name, (pack,) in PACKERS.items() for how, damage in {
    "cut": lambda data: data[:-3], "halved": lambda data: data[:len(data) // 2], "followed by junk": lambda data: data + b"junk" * 9,
    "with a wrong bit": lambda data: data[:-7] + bytes([data[-7] ^ 1]) + data[-6:]}.items()})
def a_damaged_stream_loads_nothing(box, pack, damage):
    box.db.script("create table t(id integer, n integer)")
    box.write("in.csv", damage(pack(numbered(50000).encode())))
    holds(box.load(exit=4)["said"], "in.csv: the", "stream is")
    same(box.count(), 0)


@test
def a_compressed_file_names_its_table_and_splits_into_ranges(box):
    box.write("orders.csv.gz", gzip.compress(numbered(400000).encode(), 1) + bytes(512))
    for span in (["startpart=1", "endpart=3"], ["startpart=4", "endpart=8"]):
        box.gantry("load", "orders.csv.gz", box.db.target, "create_suc=true", *span)
    same(box.rows("select count(*), sum(n) from orders"), [(400000, 400000 * 400001 // 2)])
    same(sum(box.read(f"orders.csv.gz.{name}.SUC").count("\n") - 1 for name in ("p1-3", "p4-8")), 400000)


@test
def an_overlong_line_of_utf16_is_rejected_whole(box):
    box.db.script(PAIR)
    long = "2," + "é" * 9_000_000 + "\n"
    box.write("in.csv", ("id,body\n1,a\n" + long + "3,c\n").encode("utf-16"))
    same(counts(box.load(exit=1)), (2, 1, 0))
    assert (box.folder / "in.csv.ERR").read_bytes() == ("id,body\n" + long).encode("utf-16")


@test(on=(Sqlite,))
def a_late_latin1_byte_is_mended_at_a_resume(box):
    box.db.script(PAIR)
    box.write("in.csv", b"id,body\n" + b"1,a\n" * 300 + b"2,cr\xeape\n")
    box.load("max_rejects=0", exit=3)
    holds(box.load("--resume", "encoding=utf-16", exit=2)["said"], "encoding differs")
    box.load("--resume", "encoding=latin1")
    same(box.rows("select body from t where id = 2"), [("crêpe",)])
