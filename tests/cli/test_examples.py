"""The control files of share/."""
import gzip
import os
from pathlib import Path

from databases import EVERY
from harness import holds, same, test, until

SHARE = Path(__file__).parents[2] / "share"


def run(box, name, *words, exit=0):
    box.write(name, (SHARE / name).read_text())
    box.gantry("run", name, f"target={box.db.target}", *words, exit=exit, env={"SALES_DB": box.db.target})


@test
def orders(box):
    box.write("orders.csv", "Order No;Unit Price;Shipped;Internal\n1;12,50;31.12.2026;x\n2;n/a;00.00.0000;y\n")
    run(box, "orders.ini")
    same(box.rows("select * from orders"), [(1, 12.5, "2026-12-31", "orders.csv"), (2, None, None, "orders.csv")])


@test(on=EVERY)
def nightly(box):
    box.db.script("create table sales(id integer, origin text); create table nights(total integer)")
    for night in (1, 2, 2):
        box.write(f"incoming/sales-{night}.csv.gz", gzip.compress(b"id\n%d\n" % night, mtime=0))
        run(box, "nightly.ini", "--resume")
    same([(number, Path(origin).name) for number, origin in box.rows("select * from sales order by 1")],
         [(1, "sales-1.csv.gz"), (2, "sales-2.csv.gz")])
    same(box.rows("select * from nights order by 1"), [(1,), (2,)])


@test(on=EVERY)
def upsert(box):
    for prices in ("0042,1.50\n42,2\n", "42,3\n7,4\n42,3.25\n"):
        box.write("prices.csv", "sku,price\n" + prices)
        run(box, "upsert.ini")
    same(box.rows("select * from articles order by 2"), [("0042", 1.5), ("42", 3.25), ("7", 4)])


@test
def fixed_width(box):
    box.write("stations.txt", "AB0001 North Cape     30.5 19470301\nAB0002 Île Verte    -999.9 20011130\n")
    run(box, "fixed-width.ini")
    same(box.rows("select * from stations"), [("AB0001", "North Cape", 30.5, "1947-03-01"),
                                              ("AB0002", "Île Verte", None, "2001-11-30")])


@test(on=EVERY)
def sales_feed(box):
    box.db.script("create table sales(id integer, total numeric(8,2))")
    os.mkfifo(box.folder / "sales.pipe")
    run(box, "sales-feed.ini", "--detach")
    box.write("sales.pipe", "id,total\n1,9.50\n")
    until(lambda: box.count("sales") == 1)
    holds(box.gantry("cmd", "Sales_24_by_7", "Sales_Inflow", "rate=100").stdout, "50", "100")
    same(box.status("Sales_24_by_7")["tasks"][0]["rate_per_min"], 100)
    box.write("sales.pipe", "id,total\n2,3\nCLOSED\n")
    box.gantry("wait", "Sales_24_by_7")
    same(box.rows("select * from sales order by 1"), [(1, 9.5), (2, 3)])


@test(on=EVERY)
def extract(box):
    box.db.script("create table orders(id integer, customer text, paid boolean);"
                  "insert into orders values (1, 'Ada', true), (2, '=Bo', false)")
    run(box, "extract.ini")
    same(box.read("unpaid.csv"), '\ufeff"id","customer"\n2,"\'=Bo"\n')
    same(gzip.decompress((box.folder / "orders.csv.gz").read_bytes()), b"id,customer,paid\n1,Ada,true\n2,=Bo,false\n")
