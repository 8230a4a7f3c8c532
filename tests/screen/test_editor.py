"""The Editor screen."""
import os
import socket

from harness import holds, numbered, same, test, until
from screen.terminal import Terminal

TEXT = "[load t]\nsource = in.csv\ntarget = target.db\n"


def editor(box, text=TEXT, source="id,n\n1,n/a\n2,5\n", **env):
    box.write("in.csv", source)
    if text is not None:
        box.write("job.ini", text)
    terminal = Terminal(box, **env)
    terminal.gantry("job.ini")
    terminal.see("─ job.ini", "^S save")
    return terminal


def append(terminal, text):
    terminal.press("PgDn", "C-e")
    terminal.type(text)


@test
def a_mistyped_key_is_marked_with_its_spelling(box):
    terminal = editor(box)
    append(terminal, "delimter = ,")
    terminal.see("1 mistake", "!  4 delimter = ,", "did you mean delimiter?")
    terminal.press("C-u")
    terminal.type("delimi\t")
    terminal.wait(lambda screen: "4 delimiter =" in screen and "delimiter: " in screen)
    terminal.type("com\t")
    terminal.wait(lambda screen: "delimiter = comma" in screen and "mistake" not in screen)
    terminal.press("C-f")
    terminal.type("in.csv\r")
    terminal.see(">  2 source")


@test
def find_and_undo_are_commands_too(box):
    terminal = editor(box, TEXT + "; at 10:30\n")
    assert "Tab lists" not in terminal.see(">  1 [load t]")
    terminal.press("x", "C-c")
    terminal.see("x[load t]", "i type")
    terminal.command("undo")
    terminal.press("u")
    terminal.see("1 [load t]", "nothing to undo")
    terminal.command("find")
    terminal.type(":30")
    terminal.see("find: :30")
    terminal.press("Enter")
    terminal.see(">  4 ; at")


@test
def a_larger_terminal_shows_more_of_the_text(box):
    terminal = editor(box, TEXT + "; more\n" * 12)
    terminal.press("PgDn", "PgDn")
    assert "[load t]" not in terminal.see("> 16")
    terminal.tmux("resize-window", "-x", "140", "-y", "30")
    terminal.see("1 [load t]", "> 16")


@test
def the_preview_follows_each_edit(box):
    box.db.script("create table t(id integer, n integer)")
    terminal = editor(box, TEXT + "table = t\n", LSAN_OPTIONS="detect_leaks=1")
    terminal.see("2 records, 1 rejected", "!n/a")
    append(terminal, "null=n/a")
    terminal.see("2 records, 0 rejected", "NULL")
    terminal.press("C-_")
    terminal.see("1 rejected")
    terminal.press("C-r", "C-x")
    terminal.see("done: 2 loaded")
    same(box.rows(), [(1, None), (2, 5)])
    terminal.press("Q")
    terminal.see("exit 0")


@test
def a_large_source_is_only_sampled(box):
    box.write("large.csv", numbered(200000))
    os.truncate(box.folder / "large.csv", 1 << 40)
    editor(box, TEXT.replace("in.csv", "large.csv")).see("a sample of", "integer")


@test
def saving_keeps_all_that_was_not_changed(box):
    text = "\ufeff; caf\udce9 \t\r\n[load t]\r\nsource = in.csv   # here\n\ntarget=target.db\r\n; end"
    box.write("real/job.ini", text)
    real = box.folder / "real/job.ini"
    real.chmod(0o640)
    (box.folder / "job.ini").symlink_to("real/job.ini")
    terminal = editor(box, None)
    terminal.press("x", "BSpace", "C-s")
    terminal.see("no changes to save")
    same(box.read("job.ini"), text)
    append(terminal, "\rtrim = true")
    terminal.press("C-s")
    terminal.see("Saved job.ini")
    same((box.read("real/job.ini"), real.stat().st_mode & 0o777), (text + "\r\ntrim = true", 0o640))
    same((os.readlink(box.folder / "job.ini"), os.listdir(real.parent)), ("real/job.ini", ["job.ini"]))


@test
def a_change_on_disk_is_noticed(box):
    terminal = editor(box)
    box.write("job.ini", TEXT + "; theirs\n")
    terminal.see("has been read again", "; theirs")
    append(terminal, "; mine")
    terminal.see("(not saved)")
    box.write("job.ini", TEXT + "; theirs again\n")
    terminal.press("C-s")
    terminal.see("Overwrite that?")
    terminal.press("Enter")
    terminal.see("Nothing was done")
    holds(box.read("job.ini"), "theirs again")
    terminal.press("C-s", "y")
    terminal.see("Saved")
    same(box.read("job.ini"), TEXT + "; theirs\n; mine")


@test
def unsaved_text_survives_a_hang_up_and_passwords_stay_hidden(box):
    text = TEXT.replace("target.db", "postgresql://u:hunter2@/x?host=/nonexistent")
    terminal = editor(box, text)
    append(terminal, "; a thought")
    assert "hunter2" not in terminal.see("a thought", "/nonexistent")
    terminal.close()
    kept = until(lambda: [path for path in box.folder.glob("state/gantry/unsaved/*.text") if "thought" in path.read_text()])
    assert "hunter2" not in kept[0].read_text()
    terminal = Terminal(box)
    terminal.gantry()
    terminal.see("job.ini were left unsaved")
    terminal.command("edit job.ini")
    terminal.see("a thought", "(not saved)")
    terminal.press("C-s")
    terminal.see("Saved")
    same((box.read("job.ini"), kept[0].exists()), (text + "; a thought", False))


@test
def a_database_that_does_not_answer_blocks_no_key(box):
    silent = box.enter_context(socket.create_server(("127.0.0.1", 0)))
    terminal = editor(box, TEXT.replace("target.db", f"postgresql://127.0.0.1:{silent.getsockname()[1]}/x"))
    terminal.see("waiting for postgresql://", "1,n/a")
    append(terminal, "trm = true")
    terminal.see("did you mean trim?")
    terminal.press("C-c", "Q")
    terminal.see("exit 0")


@test
def the_users_own_editor_is_one_key_away(box):
    terminal = editor(box, VISUAL="sed -i 's/load t/load other/'")
    terminal.press("C-o")
    terminal.see("[load other]", "^S save")


@test
def an_extract_has_a_preview_and_rejects(box):
    box.db.script("create table t(id integer, body text); insert into t values (1, 'ok'), (2, ' padded')")
    terminal = editor(box, "[extract out]\ntarget = target.db\ntable = t\ndestination = out.txt\n")
    terminal.see("the first 2 rows, 0 rejected", '2," padded"')
    append(terminal, "format = fixed\r[columns out]\rid = at=1-3\rbody = at=5-14")
    terminal.see("1 rejected", "row 2: body")
    terminal.press("C-x")
    terminal.see("1 rejected", "done")
    terminal.command("rejects")
    terminal.see("body.trim=true")
    terminal.press("a")
    terminal.see("r extracts again")
    terminal.press("r")
    until(lambda: box.read("out.txt") == "  1 ok        \n  2 padded    \n", terminal.screen)
