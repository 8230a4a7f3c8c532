"""The examples of the README and the man pages, as they stand there."""
import re
import shlex
from pathlib import Path

from databases import Postgres
from fault.test_slurm import join
from harness import numbered, same, test
from screen.terminal import Terminal

TOP = Path(__file__).parents[2]


def displays(page):
    return re.findall(r"^\.Bd -literal.*?\n(.*?)^\.Ed", (TOP / "man" / page).read_text(), re.M | re.S)


def commands(name):
    return re.findall(r"^(?:\.Dl | {4})?gantry ((?:load|extract|run|cmd|reload) .*?)(?:   .*)?$", (TOP / name).read_text(), re.M)


@test
def the_control_files_run(box):
    box.write("incoming/orders.csv", "id,Unit Price,shipped,paid\n1,2.50,31/12/2026,false\n2,3,00/00/0000,true\n")
    box.write("stations.txt", f"{'AB0001':<82}{17:>6}\n")
    for text in displays("gantry.ini.5"):
        box.write("job.ini", text)
        box.gantry("run", "job.ini")
    box.db.path = box.folder / "shop.db"
    same(box.rows("select id, price, shipped, origin from orders"), [(1, 2.5, "2026-12-31", "orders.csv"), (2, 3, None, "orders.csv")])
    assert (box.folder / "unpaid.csv.zst").exists() and (box.folder / "weather.db").exists()


@test(on=(Postgres,), cases={line: (line,) for line in sorted({*commands("README"), *commands("man/gantry.1")})})
def a_command_works(box, line):
    source = "id,quantity\n" + "".join(f"{i},{'n/a' if i == 5 else i}\n" for i in range(3000))
    for name in ("orders.csv", "in/a.csv"):
        box.write(name, source)
    box.db.script("create table orders(id integer primary key, quantity integer)")
    box.write("nightly.ini", f"[load orders]\nsource = orders.csv\ntarget = {box.db.target}\n")
    words = shlex.split(re.sub(r"postgresql://\S+", box.db.target, line).replace("$i", "2"))
    if "--slurm" in words:
        join(box)
    if words[0] == "cmd":
        box.gantry("run", "nightly.ini", "--detach", "rate=60")
    elif words[0] == "reload":
        box.gantry("run", "nightly.ini", exit=1)
    elif words[0] == "extract":
        box.gantry("load", "orders.csv", "shop.db")
    done = box.gantry(*words, exit=None)
    assert done.returncode in (0, 1), done.stderr
    if "--detach" in words:
        box.gantry("wait", "nightly", exit=1)
        same(box.count("orders"), 2999)


@test(cases={"bash": (f"source {TOP}/share/gantry.bash",),
             "zsh": (f"exec zsh -f\rfpath=({TOP}/share $fpath); autoload compinit; compinit -u -D",)})
def the_shell_completes(box, setup):
    box.write("in.csv", numbered(2))
    box.load("name=nightly")
    terminal = Terminal(box, width=200, PATH=f"{Path(box.program).parent}:{box.env['PATH']}")
    for line in [*setup.split("\r"), "echo re$((1))dy"]:
        terminal.type(line + "\r")
    terminal.see("re1dy")
    for typed, wanted in [("gantry ext\t", "gantry extract"), ("gantry stat\tni\t", "gantry status nightly"),
                          ("gantry load in.csv tar\toper\tups\t--dr\t", "gantry load in.csv target.db operation=upsert --dry-run")]:
        terminal.type(typed)
        terminal.see(wanted)
        terminal.press("C-u")
