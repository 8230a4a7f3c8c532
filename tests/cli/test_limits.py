"""Input past a limit is refused under a memory cap; and what is private stays so."""
import os
import shutil
import subprocess

from harness import holds, numbered, same, test

CAP = 600 << 20


def capped(box, *words, exit):
    """A sanitizer reserves terabytes of addresses, so there the cap is its own."""
    program = open(box.program, "rb").read()
    for symbol, options, growth in ((b"__asan_init", "ASAN_OPTIONS", 2), (b"__tsan_init", "TSAN_OPTIONS", 8)):
        if symbol in program:
            return box.gantry(*words, exit=exit, env={options: f"{box.env[options]}:hard_rss_limit_mb={growth * CAP >> 20}"})
    return box.gantry(*words, exit=exit, under=["prlimit", f"--data={CAP}"])


@test
def a_record_of_a_gigabyte_is_rejected(box):
    box.db.script("create table t(id integer, body text)")
    box.write("in.csv", numbered(20000).replace("id,n", "id,body") + "0,")
    os.truncate(box.folder / "in.csv", 1 << 30)
    holds(capped(box, *box.load_words("--dry-run"), exit=1).stderr, "max_record", "20,000 would load")


@test(cases={"fields": ("in.csv", ",".join(f"c{i}" for i in range(500000)) + "\n" + "1," * 499999 + "1\n", "4,000"),
             "size": ("job.ini", "; a comment\n" * 100000, "over 1 MB"),
             "tasks": ("job.ini", "[job]\nsource = a\ntarget = b\n" + "".join(f"[load t{i}]\n" for i in range(1001)), "1000 tasks"),
             "columns": ("job.ini", "[load t]\n[columns t]\n" + "".join(f"c{i} = text\n" for i in range(4001)), "4000 columns")})
def too_much_is_refused(box, name, text, words):
    box.write(name, text)
    said = capped(box, *(box.load_words() if name == "in.csv" else ["run", name]), exit=2).stderr
    holds(said.replace(",000", "000"), words.replace(",", ""))


@test
def a_document_is_no_fixed_width_file(box):
    box.write("in.pdf", "%PDF-1.4\nnot data\n")
    holds(box.gantry("init", "in.pdf", "x.db", "format=fixed", exit=2).stderr, "PDF")


@test
def an_endless_control_file_is_refused(box):
    holds(capped(box, "run", "/dev/zero", exit=2).stderr, "over 1 MB")


@test
def another_user_can_neither_read_nor_steer_a_run(box):
    box.folder.chmod(0o755)
    program = shutil.copy(box.program, box.folder)
    box.write("in.csv", numbered(1000))
    run = box.load("--detach", "rate=10/s")["run"]
    as_other = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    for words in (["status", run], ["log", run], ["cmd", run, "stop"]):
        done = subprocess.run([*["sudo", "-E"] * (os.geteuid() != 0), *as_other, program, *words], env=box.env, cwd=box.folder,
                              capture_output=True, text=True)
        same((done.returncode, done.stdout), (2, ""))
        holds(done.stderr, "no job")
    same(box.status()["state"], "running")
