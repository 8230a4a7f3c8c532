"""From a bare file to a running job."""
from databases import Maria, Postgres
from harness import holds, same, test
from screen.terminal import Terminal

ESCAPE = "\033"


def guide(box, *steps):
    """Each step is what to wait for, and what to type before Enter; or ESCAPE."""
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("No job has run yet")
    terminal.press("n")
    for awaited, typed in steps:
        terminal.see(*awaited)
        if typed:
            terminal.type(typed)
        if typed != ESCAPE:
            terminal.press("Enter")
    terminal.see("Press r to run it")
    return terminal


@test
def seven_keys_make_a_new_table(box):
    box.write("lager.csv", "Lagerbestand 2026\n\nNr;Artikel;Preis\n007;Schraube;1,25\n008;Mutter;1.200,5\n")
    terminal = guide(box, (["source [lager.csv]"], ""), (["delimiter semicolon", "1200.5", "setting:"], ""),
                     (["target [lager.db]"], ""), (["table [lager]"], ""), (["save as [lager.ini]"], ""))
    assert not (box.folder / "lager.db").exists()
    terminal.press("r")
    terminal.see("done: 2 loaded")
    box.db.path = box.folder / "lager.db"
    same(box.rows("select nr, artikel, preis from lager"), [("007", "Schraube", 1.25), ("008", "Mutter", 1200.5)])


@test(on=(Postgres, Maria))
def a_field_that_matches_no_column_is_placed(box):
    box.db.script("create table people(id integer, surname text, born date)")
    box.write("new.csv", "ID,Family,Born\n1,Noether,1882-03-23\n")
    terminal = guide(box, (["source [new.csv]"], ""), (["Noether", "setting:"], ""), (["target ["], box.db.target),
                     (["Its tables", "people"], "people"), (['"Family", matches no column', "surname"], "sur\t"),
                     (["save as [people.ini]", "Noether"], ""))
    holds(box.read("people.ini"), "from=Family")
    terminal.press("d")
    terminal.see("done")
    same(box.count("people"), 0)
    terminal.press("3", "r")
    terminal.see("done: 1 loaded")
    same(box.rows("select * from people"), [(1, "Noether", "1882-03-23")])


@test
def a_fixed_width_file_is_cut_under_a_ruler(box):
    places = [(f"AB{i:04}", name, i * 7) for i, name in enumerate(["Oslo", "North Cape", "Bergen", "Trondheim"] * 5)]
    box.write("places.txt", "".join(f"{code}  {name:<12}  {height:>5}\n" for code, name, height in places))
    terminal = guide(box, (["source [places.txt]"], ""), (["setting [format=fixed]"], ""),
                     (["cut right?", "....+", "[----]"], "1-2 3-6 9-20 23"), (["[][--]"], ""), (["target ["], "target.db"),
                     (["table [places]"], "t"), (["names:"], "- number name height"), (["save as [t.ini]"], ""))
    terminal.press("r")
    terminal.see("done: 20 loaded")
    same(box.rows("select number, name, height from t"), [(code[2:], name, height) for code, name, height in places])


@test
def escape_goes_back_and_leaves_nothing(box):
    box.write("a.csv", "id\n1\n")
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("No job")
    terminal.press("n")
    terminal.type("missing.csv\r")
    terminal.see("cannot read", "source [a.csv]: missing.csv")
    terminal.press("C-u")
    for key, awaited in (("Enter", "[layout]"), ("Enter", "[target]"), ("Escape", "[layout]"), ("Escape", "[source]"),
                         ("Escape", "No job")):
        terminal.press(key)
        terminal.see(awaited, "q quit" if awaited == "No job" else "Esc back")
    same([path.name for path in box.folder.glob("a*")], ["a.csv"])


@test
def going_back_keeps_the_answers(box):
    box.db.script("create table t(code text, height integer, spare text)")
    box.write("places.txt", "".join(f"AB{i:04}  {i * 7:>5}\n" for i in range(20)))
    box.write("newest.db", "")
    guide(box, (["source [places.txt]"], ""), (["setting [format=fixed]"], ""), (["cut right?"], ""),
          (["target [newest.db]"], "target.db"), (["table [places]"], "t"),
          (["The table's columns", "spare"], ESCAPE), (["table [t]"], ESCAPE), (["target [target.db]"], ESCAPE),
          (["cut right?"], ""), (["target [target.db]"], ""), (["table [t]"], ""), (["names:"], "co\t he\t"),
          (["save as [t.ini]"], ""))
    holds(box.read("t.ini"), "target.db", "code", "height")
