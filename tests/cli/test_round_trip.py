"""Random tables, extracted and loaded again."""
import datetime
import random
import struct

from databases import EVERY
from harness import same, test

PIECES = ["a", "é", "北", "😀", ",", ";", "\t", '"', "'", "\\", "\\N", "\\.", "\n", "\r\n", " ", "NULL", "=", "#", "0042", "|"]


def any_float(chance):
    while not 1e-300 < abs(real := struct.unpack("d", chance.randbytes(8))[0]) < 1e300:
        pass
    return chance.choice([real, round(chance.uniform(-999, 999), 3), float(chance.randrange(99))])


def any_moment(chance):
    return datetime.datetime(1001, 1, 1) + datetime.timedelta(days=chance.randrange(3000000), seconds=chance.randrange(86400),
                                                              microseconds=chance.choice([0, chance.randrange(10 ** 6)]))


def any_text(chance, plain):
    text = "".join(chance.choices([piece for piece in PIECES if not plain or "\n" not in piece], k=chance.randrange(6)))
    return f"<{text}>" if plain else text


# For each type, a field as a load reads it.
MAKERS = {
    "integer": lambda chance, plain: str(chance.choice([0, -2 ** 63, 2 ** 63 - 1, chance.randrange(-10 ** 9, 10 ** 9)])),
    "decimal(12,3)": lambda chance, plain: f"{chance.randrange(-10 ** 11, 10 ** 11) / 1000:.3f}",
    "float": lambda chance, plain: repr(any_float(chance)),
    "boolean": lambda chance, plain: chance.choice(["true", "false"]),
    "date": lambda chance, plain: str(any_moment(chance).date()),
    "time": lambda chance, plain: str(any_moment(chance).time()),
    "timestamp": lambda chance, plain: str(any_moment(chance)),
    "timestamptz": lambda chance, plain: f"{any_moment(chance)}+02:00",
    "blob": lambda chance, plain: "\\x" + chance.randbytes(chance.randrange(9)).hex(),
    "text": lambda chance, plain: '"' + any_text(chance, plain).replace('"', '""') + '"',
}
FORMATS = {
    "csv": ("out.csv",),
    "semicolons": ("out.csv.gz", "decimal_mark=comma", "delimiter=semicolon", "line_end=crlf", "null=NULL"),
    "escapes": ("out.csv.zst", "delimiter=||", "escape=backslash", "header=false"),
    "utf-16": ("out.csv.xz", "encoding=utf-16", "delimiter=tab"),
    "copy": ("out.txt", "format=copy"),
    "fixed": ("out.txt", "format=fixed"),
}


def fill(box, target, table, source, types, *settings):
    box.gantry("load", source, target, f"table={table}", "empty_rows=load", *settings,
               *(f"c{i}.type={kind}" for i, kind in enumerate(types)))


@test(on=EVERY, cases={f"{name} {other.name}": (name, other) for name in FORMATS for other in EVERY})
def there_and_back(box, name, other):
    chance = random.Random(f"{name} {other.name} {box.db.name}")
    destination, *settings = FORMATS[name]
    types = ["integer", "text", *chance.sample(list(MAKERS), chance.randrange(6, len(MAKERS)))]
    names = [f"c{i}" for i in range(len(types))]
    box.write("in.csv", ",".join(names) + "\n" + "".join(
        ",".join([str(row), *("" if chance.random() < 0.15 else MAKERS[kind](chance, name == "fixed") for kind in types[1:])]) + "\n"
        for row in range(300)))
    if name == "fixed":
        settings += [f"c{i}.at={i * 40 + 1}-{i * 40 + 40}" for i in range(len(types))]
    reading = [setting for setting in settings if not setting.startswith("line_end")]
    if name in ("escapes", "copy"):
        reading += [f"{column}.from={i + 1}" for i, column in enumerate(names)]
    middle = box.db if isinstance(box.db, other) else other(box)
    fill(box, box.db.target, "t", "in.csv", types)
    box.gantry("extract", box.db.target, destination, "table=t", *settings)
    fill(box, middle.target, "u", destination, types, *reading)
    box.gantry("extract", middle.target, destination, "table=u", *settings)
    fill(box, box.db.target, "v", destination, types, *reading)
    same(box.count("v"), 300)
    for got, wanted in zip(box.rows("select * from v order by 1"), box.rows()):
        same(got, wanted)


@test(on=EVERY, cases={"number key": ("id bigint primary key", "table=t"), "text key": ("id varchar(20) primary key", "table=t"),
                       "no key": ("id bigint", "table=t"), "query": ("id bigint", "query=select id from t")})
def ranges_add_up(box, column, what):
    box.db.script(f"create table t({column})")
    ids = [str(i * 8) for i in range(-1000, 1000)]
    box.write("in.csv", "id\n" + "\n".join(ids))
    box.load()
    parts = [box.gantry("extract", box.db.target, "-", what, "header=false", *part).stdout.split()
             for part in (["startpart=1", "endpart=3"], ["part=4"], ["startpart=5", "endpart=8"])]
    same(sorted(sum(parts, [])), sorted(ids))
    assert all(abs(len(part) - 250 * share) < 100 for part, share in zip(parts, (3, 1, 4))), list(map(len, parts))
