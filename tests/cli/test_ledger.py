"""What a run does about a file that has been loaded before."""
import gzip
import shutil

from databases import EVERY
from harness import counts, holds, numbered, same, test

TABLE = "create table t(id integer, n integer)"


def loaded(box, how):
    box.db.script(TABLE)
    box.write("in.csv", numbered(5, bad={3}))
    if how != "not":
        box.load(f"max_rejects={0 if how == 'partly' else 9}", exit=3 if how == "partly" else 1)


@test(on=EVERY, cases={f"{how} {flag}": (how, flag, code, rows) for how, flag, code, rows in [
    ("not", "--resume", 1, 4), ("not", "--again", 1, 4),
    ("partly", "--json", 2, 2), ("partly", "--resume", 1, 4), ("partly", "--again", 1, 6),
    ("wholly", "--json", 2, 4), ("wholly", "--resume", 1, 4), ("wholly", "--again", 1, 8),
    ("partly", "truncate=true", 1, 4), ("wholly", "truncate=true", 1, 4),
]})
def the_table_of_the_manual(box, how, flag, code, rows):
    loaded(box, how)
    status = box.load(flag, exit=code)
    same(box.count(), rows)
    if code == 2:
        holds(status["said"], "--resume", "--again")
    else:
        same((counts(status), box.read("in.csv.ERR")), ((4, 1, 0), "id,n\n3,bad\n"))
        holds(box.gantry("log", "in.csv").stdout, "in.csv:4: n:")


@test(on=EVERY)
def a_file_is_known_by_its_content(box):
    loaded(box, "wholly")
    shutil.copy(box.folder / "in.csv", box.folder / "copy.csv")
    box.load(source="copy.csv", exit=2)
    box.write("in.csv", numbered(6))
    for flags in ((), ("--resume",)):
        holds(box.load(*flags, exit=2)["said"], "has changed")
    box.write("in.csv", "id,n\n7,7\n")
    box.load("--resume")
    same(box.count(), 5)


@test(on=EVERY, cases={"emptied": ("delete from t",), "dropped": (f"drop table t; {TABLE}",)})
def a_table_without_the_rows_may_be_loaded_again(box, sql):
    loaded(box, "wholly")
    box.db.script(sql)
    holds(box.load("--resume", exit=1)["said"], "already loaded")
    box.write("other.csv", "id,n\n9,9\n")
    box.load(source="other.csv")
    box.load(exit=1)
    same(box.count(), 5)


@test(on=EVERY)
def a_resume_refuses_what_would_bend_the_result(box):
    loaded(box, "partly")
    for setting in ("delimiter=;", "quote=none", "header=false", "skip=1", "partitions=3"):
        holds(box.load("--resume", setting, exit=2)["said"], setting.split("=")[0])
    box.write("in.csv", numbered(5, bad={3}).replace("1,1", "8,8"))
    holds(box.load("--resume", exit=2)["said"], "changed")
    box.write("in.csv", numbered(5, bad={3}))
    box.db.script("delete from t")
    holds(box.load("--resume", exit=2)["said"], "emptied")


@test(on=EVERY)
def a_new_table_resumes_with_the_same_columns(box):
    box.write("in.csv", "Size,size,,N\na,b,c,1\nd,e,f,x\ng,h,i,3\n")
    box.load("n.type=integer", "max_rejects=0", exit=3)
    box.load("n.type=integer", "--resume", "null=x")
    same(box.rows(), [("a", "b", "c", 1), ("d", "e", "f", None), ("g", "h", "i", 3)])


@test(on=EVERY)
def a_second_load_that_committed_nothing_is_the_one_to_resume(box):
    loaded(box, "wholly")
    box.load("--again", "commit=task", "max_rejects=0", exit=3)
    box.load("--resume", exit=1)
    box.load("--resume", exit=1)
    same(box.count(), 8)


@test(on=EVERY)
def a_resume_needs_only_the_ledger(box):
    box.db.script(TABLE)
    box.write("in.csv", numbered(6, bad={2, 4}))
    box.load("max_rejects=1", "ledger=progress", exit=3)
    shutil.rmtree(box.folder / "state")
    holds(box.load("--resume", "ledger=progress", exit=1)["said"], "journal is gone")
    same((box.count(), box.read("in.csv.ERR"), box.count("progress")), (4, "id,n\n2,bad\n4,bad\n", 8))


@test(on=EVERY)
def a_glob_of_many_files_is_remembered_file_by_file(box):
    box.db.script("create table t(id integer, n integer, file text)")
    expected = []
    for number in range(300):
        rows = [(number * 100000 + i, i, f"{number:03}.csv") for i in range(20000 if number == 150 else number % 7 + 1)]
        text = ("id,n\n" + "".join(f"{id},{n}\n" for id, n, _ in rows) if number % 2 else
                "n;id\n" + "".join(f"{n};{id}\n" for id, n, _ in rows)).encode()
        box.write(f"in/{number:03}.csv", gzip.compress(text) if number % 50 == 9 else text)
        expected += rows
    box.write("in/300.csv", box.read("in/000.csv"))
    box.write("in/280a.csv", "id,other\n1,1\n")
    holds(box.load("file.value=$file", source="in/*.csv", exit=2)["said"], "280a.csv")
    box.write("in/280a.csv", "id,n\nbad,1\n")
    box.load("file.value=$file", "max_rejects=0", source="in/*.csv", exit=3)
    same(counts(box.load("file.value=$file", "--resume", source="in/*.csv", exit=1)), (len(expected), 1, 0))
    box.write("in/100a.csv", "id,n\n-1,1\n")
    same(counts(box.load("file.value=$file", source="in/*.csv")), (1, 0, 0))
    same(box.rows(), [(-1, 1, "100a.csv"), *expected])


@test(on=EVERY, cases={"small": (3,)})
@test(cases={"hashed in sections": (700000,)})
def a_file_is_known_after_it_has_been_compressed(box, count):
    box.write("in/a.csv", numbered(count))
    box.load("--resume", source="in/*")
    for name in ("a.csv.gz", "a.csv.1.gz"):
        shutil.rmtree(box.folder / "in")
        box.write(f"in/{name}", gzip.compress(numbered(count).encode(), 1))
        holds(box.load("--resume", source="in/*")["said"], "nothing to load")
    box.write("in/a.csv.gz", gzip.compress(numbered(3).encode()))
    holds(box.load(source="in/a.csv.gz", exit=2)["said"], "begins as", "--again")
    same(box.count(), count)


@test
def files_that_were_compressed_can_be_loaded_anew_and_resumed(box):
    box.db.script(TABLE)
    texts = {"a": numbered(3), "b": numbered(5, bad=[3])}
    for name, text in texts.items():
        box.write(f"in/{name}.csv", text)
    box.load(source="in/*", exit=1)
    shutil.rmtree(box.folder / "in")
    for name, text in texts.items():
        box.write(f"in/{name}.csv.gz", gzip.compress(text.encode()))
    box.load("--again", "max_rejects=0", source="in/*", exit=3)
    box.load("--resume", source="in/*", exit=1)
    same(box.count(), 14)


@test
def a_new_load_of_a_glob_leaves_no_old_status_file(box):
    box.db.script(TABLE)
    box.write("a.csv", "id,n\nx,1\n")
    box.write("b.csv", "n,id\n1,x\n")
    box.load(source="?.csv", exit=1)
    same(box.read("?.csv.2.ERR"), "n,id\n1,x\n")
    box.write("c.csv", numbered(1))
    box.load(source="?.csv")
    same((box.read("?.csv.ERR"), box.read("?.csv.2.ERR")), ("", None))
