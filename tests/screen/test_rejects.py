import re

from harness import same, test
from screen.terminal import Terminal


def rejects_of(box, source, *settings, columns="id integer, n integer", **env):
    box.db.script(f"create table t({columns})")
    box.write("in.csv", source)
    box.gantry(*box.load_words(*settings), exit=None)
    terminal = Terminal(box, **env)
    terminal.gantry()
    terminal.see("> in.csv")
    terminal.press("2")
    return terminal


HOSTILE = b"id,note,n\n1,\xe5\x8c\x97\xe4\xba\xac\x1b[2J\x1b]0;owned\x07,\xff\xc2\x9bx\n"


@test(cases={"utf-8": ({}, "北京"), "ascii": ({"LC_ALL": "C", "NO_COLOR": "1"}, "\\u5317\\u4eac")})
def a_hostile_record_is_shown_as_text(box, env, city):
    terminal = rejects_of(box, HOSTILE, "encoding=utf-8", columns="id integer, note blob, n integer", **env)
    screen = terminal.see("1 reject ", city + "\\x1b[2J\\x1b]0;owned\\x07,\\xff")
    record, marks = re.search(r"(.*1," + re.escape(city) + r".*)\n(.*)", screen).groups()
    same(marks.index("^"), record.index("\\xff") + (2 if city == "北京" else 0))
    assert screen.isascii() or not env
    for key, text in (("Enter", "note  " + city), ("x", "e5 8c 97"), ("e", "correct in.csv")):
        terminal.press(key)
        terminal.see(text)
    assert "owned" not in terminal.tmux("display", "-p", "#{pane_title}")
    terminal.press("C-w", "7", "Enter")
    terminal.see("Corrected")
    terminal.press("r")
    terminal.see("Every record has now loaded")
    same(box.rows(), [(1, "北京\x1b[2J\x1b]0;owned\x07".encode(), 7)])


@test
def an_ambiguous_hint_is_the_operators_choice(box):
    terminal = rejects_of(box, "id,n\n1,2021-01-31\n2,05/03/2021\n", "max_rejects=0", "date_format=%Y-%m-%d",
                          columns="id integer, n date")
    terminal.see("stop at", "the load stopped before this record")
    terminal.press("a")
    terminal.see("1  n.date_format=%d/%m/%Y", "2  n.date_format=%m/%d/%Y")
    terminal.press("2")
    terminal.see("applied: n.date_format=%m/%d/%Y")
    terminal.command("resume")
    terminal.see("done: 2 loaded")
    same(box.rows(), [(1, "2021-01-31"), (2, "2021-05-03")])


@test
def causes_are_filtered_markers_add_up_and_a_record_can_be_dropped(box):
    terminal = rejects_of(box, "id,n\n1,n/a\n2,-\n3\nTotal,9\n")
    terminal.see("4 rejects", "1 field, expected 2")
    terminal.press("a", "l", "a", "a")
    terminal.see("applied: n.null=n/a,-;")
    terminal.type("/tota")
    terminal.wait(lambda screen: "Total,9" in screen and "expected 2" not in screen)
    terminal.press("Enter", "e", "C-e", "C-u", "C-_")
    terminal.see("correct in.csv", "Total,9")
    terminal.press("C-u", "Enter")
    terminal.see("Remove this record")
    terminal.press("y")
    terminal.see("Removed from in.csv.ERR")
    terminal.press("Escape")
    terminal.see("expected 2")
    terminal.press("r")
    terminal.see("reload done: 2 loaded, 1 rejected")
    same(box.read("in.csv.ERR"), "id,n\n3\n")


@test
def the_right_one_of_two_equal_records_is_corrected_in_its_encoding(box):
    terminal = rejects_of(box, "id,n\n1,é\n1,é\n".encode("utf-16"), "line.value=$line", columns="id integer, n integer, line integer")
    terminal.see("2 rejects", "1,é")
    terminal.press("Right", "e", "BSpace", "7", "Enter")
    terminal.see("Corrected")
    same((box.folder / "in.csv.ERR").read_bytes(), "id,n\n1,é\n1,7\n".encode("utf-16"))
    terminal.press("r")
    terminal.see("reload done: 1 loaded")
    same(box.rows(), [(1, 7, 3)])


@test
def a_hint_outlasts_a_reload_before_the_resume(box):
    terminal = rejects_of(box, "id,n\n" + "1,x\n" * 30, "max_rejects=10")
    terminal.see("10 rejects")
    terminal.press("a", "r")
    terminal.see("The load itself has not finished")
    terminal.press("p", "1")
    terminal.see("done: 20 loaded")
    same(box.count(), 30)


@test
def rejects_show_while_an_all_or_nothing_load_runs(box):
    terminal = rejects_of(box, "id,n\n" + "1,x\n" * 5 + "1,1\n" * 9999, "commit=task", "rate=50/s", "--detach")
    terminal.see("5 rejects", '"x" ×5', "1 running")
    terminal.press("e")
    terminal.see("still writing")


@test
def pasting_into_a_record_does_not_save_it(box):
    terminal = rejects_of(box, "id,n\n1,x\n")
    terminal.see("1 reject ")
    terminal.press("e", "BSpace")
    terminal.tmux("set-buffer", "5\n2,6\nr")
    terminal.tmux("paste-buffer", "-p")
    terminal.see("1,5\n   2,6\n   r", "Enter save")
    same(box.read("in.csv.ERR"), "id,n\n1,x\n")
