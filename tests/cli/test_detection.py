"""Files as people have them, into a new table and with no settings."""
import gzip
import re
from decimal import Decimal

from cli.test_records import PAIR, case, check
from databases import EVERY, Postgres
from harness import holds, same, test

ROWS = [(1, "cap", 4), (2, "rod", 9)]
PARTS = "select id, part, qty from t order by 1"


def parts(source, *settings, **more):
    return case("", source, ROWS, *settings, query=PARTS, **more)


def refused(source, *says, setup="", settings=()):
    return case(setup, source, None, *settings, exit=2, says=says)


test(check, cases={
    **{f"delimiter {mark!r}": parts("id,part,qty\n1,cap,4\n2,rod,9\n".replace(",", mark))
       for mark in (",", ";", "\t", "|", "^", "~", "\x01", " ", ":", ", ", "; ", "¦")},
    "sep line": parts("sep=:\nid:part:qty\n1:cap:4\n2:rod:9\n", says=["1 line passed over"]),
    "a title": parts("Stock report\n\nid,part,qty\n1,cap,4\n2,rod,9\n", says=["2 lines passed over"]),
    "padded titles": parts("Stock, March;;\nby:;Ann;\n;;\nid;part;qty\n1;cap;4\n;;\n2;rod;9\n"),
    "many comments": parts("# it's \"odd, this\n" * 400 + "id\tpart\tqty\n1\tcap\t4\n2\trod\t9\n"),
    "a commented header": parts("# made today\n#id,part,qty\n1,cap,4\n2,rod,9\n"),
    "a long preamble": parts("key: value\n" * 20 + "id;part;qty\n1;cap;4\n2;rod;9\n"),
    "a delimiter ends each line": case("", "id|part|qty|\n1|cap|4|\n2|rod|9|\n", ROWS),
    "a delimiter ends each record": case("", "id,part,qty\n1,cap,4,\n2,rod,9,\n", ROWS),
    "a delimiter ends each line, with no header": case("", "1|cap|4|\n2|rod|9|\n", ROWS),
    "and with a table": case(PAIR, "1|a|\n2|b|\n", [(1, "a"), (2, "b")]),
    "empty columns of a spreadsheet": case(PAIR, "id,body,,\n1,a,,\n2,,,\n", [(1, "a"), (2, None)]),
    "a short record among those": case("", "id,part,qty,\n" + "1,cap,4,\n" * 20 + "2,9,\n", None, exit=1,
                                       tally=(20, 1, 0)),
    "a sparse last column is kept": case("", "1,a,\n" * 20000 + "2,b,late\n", [("late",)],
                                         query="select max(column_3) from t"),
    "single quotes": parts("'id','part','qty'\n1,'cap',4\n2,'rod',9\n"),
    "apostrophes are data": case("", "id,s\n1,'tis\n2,'a'\n3,dogs'\n", [(1, "'tis"), (2, "'a'"), (3, "dogs'")]),
    "backslash escapes": case("", 'id,s\n1,"say \\"hi\\", ok"\n2,"a\\\\b"\n', [(1, 'say "hi", ok'), (2, "a\\b")]),
    "a backslash before a closing quote": case("", 'id,s\n1,"C:\\"\n2,"D:\\x"\n', [(1, "C:\\"), (2, "D:\\x")]),
    "tabs without quoting": case("", 'id\ts\n1\t"Hi" she said\n2\tplain\n', [(1, '"Hi" she said'), (2, "plain")]),
    "spaces before quotes": case("", 'id,   s, n\n1,  "a, b" , 2\n10, "c",3\n', [(1, "a, b", 2), (10, "c", 3)]),
    "runs of spaces": parts("id  part qty\n1 cap    4 \n  2 rod 9\n", "format=delimited"),
    "decimal commas without a header": case("", "cap;0,75\nrod;1,25\n", [("cap", 0.75), ("rod", 1.25)]),
    "prose with commas": case("", "n;s\n1;a, b\n2;c, d\n", [(1, "a, b"), (2, "c, d")]),
    "lists in a field": case("", "n,s\n1,a;b\n2,c;d\n", [(1, "a;b"), (2, "c;d")]),
    "one column of words": case("", "name\nAnn Lee\nBo Ray\n", [("Ann Lee",), ("Bo Ray",)]),
    "one column of times": case("", "2024-01-01 10:00:00\n2024-01-02 11:00:00\n",
                                [("2024-01-01 10:00:00",), ("2024-01-02 11:00:00",)]),
    "years as names": case("", "land,2019,2020\nDE,1.5,2.5\nFR,3,4\n", [(1.5,), (3,)], query='select "2019" from t'),
    "rows that R has named": case("", '"a","b"\n"x",1,2\n"y",3,4\n', [("x", 2), ("y", 4)],
                                  query="select column_1, b from t"),
    "repeated names": case("", "a,a,A\n1,2,3\n", [(1, 2, 3)], query="select a, a_2, a_3 from t"),
    "a sparse first row is kept": case("", "1,,\n2,b,c\n3,d,e\n", None, tally=(3, 0, 0)),
    "a hash is a value": case("", "#ff0000,1\n#00ff00,2\n", None, tally=(2, 0, 0)),
    "addresses are no header": case("", "a@x.org,red\nb@y.org,red\nc@z.org,blue\n", None, tally=(3, 0, 0)),

    "thousands of comments": parts("## contig\n" * 3000 + "#id\tpart\tqty\n1\tcap\t4\n2\trod\t9\n"),
    "a title with as many commas": parts("Stock, March, final\nid,part,qty\n1,cap,4\n2,rod,9\n"),
    "one column of telephone numbers": case("", "phone\n01 23 45 67 89\n06 12 34 56 78\n", None, tally=(2, 0, 0), says=["1 field"]),

    "narrower rows above": refused("id,name\n1,Ann\n2,Bob\nid,name,x\n3,Cy,z\n4,Di,z\n5,Ed,z\n6,Fi,z\n", "skip=3"),
    "narrower rows above known names": refused("1,Ann\nid,name,x\n3,Cy,z\n", "skip=1", setup="create table t(id integer, name text, x text)"),
    "a header with blank cells": refused("Name,,Address,\nAnn,Lee,High St,unknown\nBob,Kim,Low St,12345\nCy,Fox,Mid St,23456\n", "skip"),
    "one column of names": refused("name\nSmith, John\nDoe, Jane\nRoe, Rich\n", "delimiter"),
    "one column or two": refused("Product name\niPhone 12\nPixel 7\n", "delimiter=space"),
    "missing values in the first row": refused("Alice,NA,NA\nBob,3,4\nCarol,5,6\n", "set header"),
    "blanks in the first row": refused("Alice,x,\nBob,y,4\nCarol,z,6\n", "set header"),
    "one year as a name": refused("Country,2020\nFrance,67.4\nSpain,47.3\n", "set header"),
    "ages as names": refused("Region,0,1,2\nNorth,51,48,60\nSouth,7,9,8\n", "set header"),
    "one column of decimal commas": refused("price\n1,5\n2,25\n", "delimiter"),
    "a padded title above words": refused("Report,,\nname,town,land\nann,rome,it\n", "skip"),
    "keys and values above": refused("station,ABC\nlat,12\n\nday,mm\n2020-01-01,1\n2020-01-02,2\n2020-01-03,4\n", "skip=3"),
    "a header one name short": refused("a,b\nx,1,2\ny,3,4\n", "skip=1"),
    "half a header": refused("x,1,2\n3,4,5\n6,7,8\n", "set header"),
    "fixed width": refused("AB12  Oslo       17\nCD345 Rome, IT  203\nEF6   Bern        9\n", "format=fixed"),
    "UTF-16 without its mark": refused("id,s\n1,a\n".encode("utf-16-le"), "encoding=utf-16le"),
})

STOCK = "id,part,qty,kg\n1,cap,4,0.5\n2,rod,9,1.5\n3,nut,1,2\n"
STOCK_ROWS = [(1, "cap", 4, 0.5), (2, "rod", 9, 1.5), (3, "nut", 1, 2)]


@test(on=EVERY, cases={
    "a total": (STOCK + "Total,,14,4.0\n", 1, "a total"),
    "a total and notes": (STOCK + ",,,\n,Grand total:,14,\n,,,\nSource: the count of March,,,\n* in kg,,,", 3, "a note"),
    "a total with decimal commas": (STOCK.replace(",", ";").replace(".", ",") + "Summe;;;4,00\r\n", 1, "a total"),
    "a total in UTF-16": ((STOCK + "TOTAL,,14,\n").encode("utf-16"), 1, "a total"),
    "a total in gzip": (gzip.compress((STOCK + "Sum,,14,\n").encode()), 1, "a total"),
    "subtotals": (STOCK.replace("3,nut", "Metal Total,,13,2\n3,nut") + "Other total,,1,2\nGrand Total,,14,4\n", 3, "a total"),
    "units": (STOCK.replace("\n", "\n,,pcs,kg\n", 1), 1, "a second line"),
    "other names": (STOCK.replace("\n", "\nNr,Teil,Menge,Gewicht\n", 1), 1, "a second line"),
    "a rule": (STOCK.replace("\n", "\n--,----,---,--\n", 1), 1, "a second line"),
    "joined files": (STOCK.replace("2,rod", "id,part,qty,kg\r\n2,rod").replace("3,nut", "\ufeffid,part,qty,kg\n3,nut"), 2, "header again"),
})
def what_is_no_row_is_rejected_and_shapes_no_type(box, source, strays, words):
    box.write("in.csv", source)
    status = box.load(exit=1)
    holds(status["said"], words, "stray_rows=skip or load")
    same((status["rejected"], box.rows()), (strays, STOCK_ROWS))
    same(box.gantry("reload", "in.csv", exit=1) and box.count(), 3)
    same(box.load("stray_rows=skip", "--again")["rejected"], 0)
    for setting in ("stray_rows=load", "empty_rows=load"):
        same(box.load(setting, f"table={setting[:5]}")["rejected"], 0)
    same(box.count("stray"), 3 + strays)


test(check, cases={
    "a firm called Total": case("", "firm,n\nShell,4\nEni,9\nTotal,7\n", None, tally=(3, 0, 0)),
    "a total of a long file, in a table that would take it": case(
        "create table t(part text, qty integer)", "part,qty\n" + "cap,2\n" * 50000 + "Total,100000\n", None, exit=1, tally=(50000, 1, 0)),
    "unknown values in the first row": case("", "name,a,b\nAnn,unknown,unknown\n" + "Bo,1,2\nCy,3,4\nDi,5,6\n", None, tally=(4, 0, 0)),
    "a label that holds sum": case("", "dish,n\nRice,2\nTea,3\nDim sum,5\n", None, tally=(3, 0, 0)),
    "one column of three adds up": case("", "firm,a,b,c\nEni,1,5,7\nShell,1,6,8\nTotal,2,7,9\n", None, tally=(3, 0, 0)),
    "a total of money": case("", "land;sales\nN;1 000,50 €\nS;2 000,50 €\nTotal;3 001,00 €\n", None, exit=1, tally=(2, 1, 0)),
    "words for figures": case("", "plan,price,seats\nLarge,Custom,Unlimited\nPro,20,50\nTeam,10,10\nSolo,5,1\n", None, tally=(4, 0, 0)),
    "one unit twice": case("", "sample,length,width\nid,mm,mm\na,1,2\n", [("a", 1, 2)], exit=1),
    "a long title without its year": case("", "title,year\nHeat,1995\n\nThe Lord of the Rings: Part 1,\n", None, tally=(2, 0, 1)),
    "a sparse last row": case("", "name,town\nAnn Lee,Rome\n,\nBo Ray,\n", None, tally=(2, 0, 1)),
})


@test
def a_reload_knows_the_strays_of_every_file(box):
    box.write("0.csv", "")
    for n in (1, 2, 3):
        box.write(f"{n}.csv", f"part,qty\ncap,{n}\nrod,{n}\nTotal,{2 * n}\n")
    box.load(source="?.csv", exit=1)
    box.gantry("reload", "?.csv", exit=1)
    same(box.count(), 6)
    box.gantry("reload", "?.csv", "stray_rows=load")
    same(box.count(), 9)


@test
def a_resume_knows_the_strays(box):
    box.write("in.csv", "part,qty\ncap,4\nrod\nnut,1\nTotal,5\n")
    box.load("max_rejects=0", exit=3)
    same(box.load("--resume", exit=1)["rejected"], 2)
    same(box.rows(), [("cap", 4), ("nut", 1)])


# A column's values, the type that it must get, and the values as text if they change.
INFERRED = {
    "integers": (["1", "-20", " 3 ", '"4"', ""], "integer", ["1", "-20", "3", "4", None]),
    "the largest integers": (["9223372036854775807", "-9223372036854775808"], "integer", None),
    "beyond those": (["9223372036854775808", "1"], "text", None),
    "zeros in front": (["12", "0042"], "text", None),
    "a plus": (["+4930123"], "text", None),
    "a code like an exponent": (["2E10", "3E5"], "text", None),
    "a late decimal": (["1"] * 400000 + ["2.5"], "decimal", None),
    "a late word": (["1"] * 400000 + ["NA"], "text", None),
    "long decimals": (["0.12345678901234567891", "1.50000000000000000000"], "decimal", None),
    "long numbers among decimals": (["12345678901234567.5", "2.5"], "decimal", None),
    "exponents": (["1.5e-07", "2.5"], "float", None),
    "booleans": (["TRUE", "false"], "boolean", False),
    "yes and no": (["yes", "no"], "text", None),
    "not a number": (["1.5", "NaN", "inf"], "text", None),
    "thousands": (['"1,234,567"', '"1,234"', "12"], "integer", ["1234567", "1234", "12"]),
    "decimal commas": (['"1.480,25"', '"0,75"', '"1,125"'], "decimal", ["1480.25", "0.75", "1.125"]),
    "spaces that do not break": (['"1\u00a0234,5"', '"7,5"'], "decimal", ["1234.5", "7.5"]),
    "either mark": (['"1,234"', '"12,500"'], "text", ["1,234", "12,500"]),
    "both marks": (["1.5", '"2,5"'], "text", ["1.5", "2,5"]),
    "three decimals": (["1.234", "2.500"], "decimal", False),
    "telephone numbers": (["123 456 789", "987 654 321"], "text", None),
    "IP addresses": (["192.168.100.200", "10.168.100.101"], "text", None),
    "dates": (["2021-03-05", "2021/3/6"], "date", ["2021-03-05", "2021-03-06"]),
    "day first, settled late": (["05/03/2021"] * 200000 + ["27/03/2021"], "date", ["2021-03-05"] * 200000 + ["2021-03-27"]),
    "month first": (["5/3/2021", "3/27/2021"], "date", ["2021-05-03", "2021-03-27"]),
    "either order": (["05/03/2021", "06/04/2021"], "text", None),
    "both orders": (["27/03/2021", "03/27/2021", "05/03/2021"], "text", None),
    "two spellings": (["2021-03-05", "27.03.2021"], "text", None),
    "no century": (["27/03/21"], "text", None),
    "no such day": (["2021-03-05", "2021-02-30"], "text", None),
    "named months": (['"Sept 5, 2021"', '"March 27, 2021"'], "date", ["2021-09-05", "2021-03-27"]),
    "timestamps": (["3/27/2021 2:05 PM", "3/28/2021"], "timestamp", ["2021-03-27 14:05:00", "2021-03-28 00:00:00"]),
    "offsets": (["2021-03-05T10:00:00+01:00"], "timestamptz", False),
    "some offsets": (["2021-03-05 10:00:00Z", "2021-03-05 10:00:00"], "text", None),
    "nanoseconds": (["2021-03-05 10:00:00.123456789"], "text", None),
    "times": (["10:00:01", "23:59:59"], "time", None),
    "scores": (["12:30", "10:15"], "text", None),
    "nothing": (["", '""'], "text", [None, ""]),
}


def without_zeros(text):
    return Decimal(text) if re.fullmatch(r"-?[\d.]+(e.*)?", text or "") else text and text.removesuffix(".000000")


@test(on=EVERY, cases=INFERRED)
def a_type_holds_every_value(box, values, kind, stored):
    box.write("in.csv", "id,v\n" + "".join(f"{i},{value}\n" for i, value in enumerate(values)))
    listed = box.gantry("init", "in.csv", box.db.target, "table=t").stdout
    same(re.search(r"^v += (\w+)", listed, re.M)[1], kind)
    box.load()
    got = [row[0] for row in box.rows("select cast(v as text) from t order by id")]
    if stored is not False and box.db.name == "maria" and kind != "text":  # it gives all values of a column one scale
        same(list(map(without_zeros, got)), list(map(without_zeros, stored or values)))
    elif stored is not False:
        same(got, stored or values)


DAYS = "create table t(id integer, v date)"
AMOUNTS = "create table t(id integer, v numeric(12,3))"
AS_TEXT = "select cast(v as text) from t order by id"
TIMES_1000 = "select cast(v * 1000 as integer) from t order by id"

test(check, on=EVERY, cases={
    "a typed date is settled late": case(
        DAYS, "id,v\n" + "1,05/03/2021\n" * 200000 + "2,03/27/2021\n", [("2021-03-27",), ("2021-05-03",)],
        query="select distinct cast(v as text) from t order by 1", says=["%m/%d/%Y"]),
    "or not at all": refused("id,v\n1,05.03.2021\n", "v.date_format", "line 2", setup=DAYS),
    "or both ways, far apart": refused("id,v\n1,27/03/2021\n" + "1,05/03/2021\n" * 200000 + "2,03/27/2021\n",
                                       "line 200003", setup=DAYS),
    "dates that begin late": case(DAYS, "id,v\n" + "1,\n" * 600000 + "2,27 Mar 2021\n", [("2021-03-27",)],
                                  query="select cast(max(v) as text) from t"),
    "two digits for the year": refused("id,v\n1,27-Mar-21\n", "date_format=%d-%b-%y", setup=DAYS),
    "a stray spelling is rejected": case(DAYS, "id,v\n1,2021-03-05\n2,05/03/2021\n", [("2021-03-05",)], exit=1, query=AS_TEXT),
    "a task's format leaves ISO alone": case(
        "create table t(a date, b date)", "a,b\n05/03/2021,2021-01-02\n", [("2021-03-05", "2021-01-02")],
        "date_format=%d/%m/%Y", query="select cast(a as text), cast(b as text) from t"),
    "thousands that begin late": case(AMOUNTS, "id;v\n" + "1;0,5\n" * 300000 + "2;1.480\n", [(1480000,)],
                                      query="select cast(max(v) * 1000 as integer) from t"),
    "a point after semicolons": refused("id;v\n1;1.480\n", "v.decimal_mark", setup=AMOUNTS),
    "a point in a whole number": refused("id;body\n1.000;a\n", "id.decimal_mark", setup=PAIR),
    "a point after commas": case(AMOUNTS, "id,v\n1,1.480\n", [(1480,)], query=TIMES_1000),
    "a mark that is set": case(AMOUNTS, "id;v\n1;1.480\n2;2,5\n", [(1480000,), (2500,)], "decimal_mark=comma", query=TIMES_1000),
    "another column settles the thousands": case("", "a;b\n1.200;1.480,25\n", [(1200,)], query="select a from t"),
    "thousands among plain numbers": refused("id\tbody\n750\ta\n12.000\tb\n", "id.decimal_mark", setup=PAIR),
    "a code after the sample": case("", "id,v\n1,1\n2,007\n3,+49\n", [(1, 1)], "sample=1", exit=1),
    "a name that the server has": case("", "xmin,b\n1,2\n", [(1, 2)]),
    "a sample": case("", "id,v\n1,1\n2,2\n3,x\n", [(1, 1), (2, 2)], "sample=2", exit=1),
    "markers of NULL": case("", "id,v\n1,NA\n2,5\n", [(1, None), (2, 5)], "null=NA"),
    "a doubt is told": case("", "id,v\n1,05/03/2021\n", [(1, "05/03/2021")], says=["v stays text", "v.date_format"]),
    "a column's format gives its type": case("", "id,v\n1,05/03/21\n", [("2021-03-05",)], "v.format=%d/%m/%y", query=AS_TEXT),
})


@test(on=EVERY)
def a_new_table_suits_every_file_of_a_glob(box):
    box.write("a.csv", "id,day,v\n1,05/03/2021,1\n")
    box.write("b.csv", "v;id;day\n2,5;2;27/03/2021\n")
    box.load(source="?.csv")
    same(box.rows("select cast(day as text), cast(v * 10 as integer) from t order by id"), [("2021-03-05", 10), ("2021-03-27", 25)])


@test(on=EVERY)
def formats_hold_for_resumes_and_reloads(box):
    box.db.script("create table t(id integer, day date, v numeric(9,3))")
    box.write("a.csv", "id;day;v\n1;27/03/2021;0,5\nx;05/03/2021;1,250\ny;06/03/2021;1,500\n")
    box.write("b.csv", "id;day;v\n4;03/27/2021;0.5\nz;05/03/2021;1.250\n")
    box.load("max_rejects=1", source="?.csv", exit=3)
    box.gantry("resume", "?.csv", "max_rejects=9", exit=1)
    box.gantry("reload", "?.csv", "null=x,y,z")
    same(box.rows("select cast(day as text), cast(v * 1000 as integer) from t where id is null order by 1"),
         [("2021-03-05", 1250), ("2021-03-06", 1500), ("2021-05-03", 1250)])


@test(on=EVERY)
def times_without_an_offset_are_in_time_zone(box):
    box.db.script("create table t(id integer, v datetime comment 'UTC')" if box.db.name == "maria" else
                  "create table t(id integer, v timestamptz)")
    box.write("in.csv", "id,v\n1,2021-01-15 12:00\n2,2021-07-15 12:00\n3,2021-10-31 02:30\n4,2021-03-28 02:30\n"
                        "5,2921-07-15 12:00\n6,2021-07-15 12:00+05:00\n7,1890-01-01 12:00\n")
    holds(box.load("time_zone=Europe/Berlin", exit=1)["said"], "clocks went forward")
    utc = "substr(v, 12, 8)" if box.db.name != "postgres" else "to_char(v at time zone 'UTC', 'HH24:MI:SS')"
    same([row[0] for row in box.rows(f"select {utc} from t order by id")],
         ["11:00:00", "10:00:00", "01:30:00", "10:00:00", "07:00:00", "11:06:32"])
    holds(box.load("time_zone=Berlin", exit=2)["said"], "Europe/Berlin")


@test(on=EVERY, cases={
    "semicolons": ("Report;;\n\nOrder No;Unit Price;Größe;Größe\n1;1.480,25;a;27.03.2021\n".encode("cp1252"), ["encoding=cp1252"]),
    "like names": (b"Size,size,a b,a_b\n1,2,3,4\n", []),
    "no header": (b"1|'a;b'|\n2|'c'|\n", []),
    "spaces": (b'id,  s\n1, "a, b"\n2,"c"\n', ["s.null=#N/A", "rate=9000/s", "name=my job"]),
    "fixed": (b"code name     qty\nA1   cap        4\nB22  big rod  119\n", ["format=fixed"]),
})
def what_init_prints_loads_the_same(box, source, settings):
    box.write("my ;data.txt", source)
    box.write("job.ini", box.gantry("init", "my ;data.txt", box.db.target, "table=t", *settings).stdout)
    box.gantry("run", "job.ini")
    if "format=fixed" in settings:
        same(box.rows("select code, name, qty from t order by 1"), [("A1", "cap", 4), ("B22", "big rod", 119)])
    else:
        box.gantry("load", "my ;data.txt", box.db.target, "table=u", *settings)
        same(box.rows(), box.rows("select * from u order by 1"))


@test(on=(Postgres,))
def money_takes_no_comma_for_a_thousands_mark_that_is_none(box):
    box.db.script("create table t(id integer, m money)")
    box.write("in.csv", "id;m\n1;1,50\n2;$1,200.50\n")
    box.load(exit=1)
    same(box.rows("select id, m::numeric from t"), [(2, 1200.5)])


@test(on=(Postgres,))
def init_leaves_out_the_password(box):
    box.write("in.csv", "id\n1\n")
    listed = box.gantry("init", "in.csv", box.db.url.replace("@", ":hunter2@", 1), "table=t").stdout
    assert "hunter2" not in listed and ".pgpass" in listed, listed
