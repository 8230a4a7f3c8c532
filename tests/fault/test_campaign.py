"""Seeded loads under mixed faults. soak.py runs many more, on real full disks."""
import functools
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

from databases import OwnMaria, OwnPostgres, Sqlite
from fault.test_kill import SETTINGS
from harness import DIRTY_TABLE, PATIENCE, counts, dirty, same, test

RECORDS = 4000
source_of = functools.cache(lambda number: dirty(number, RECORDS))


class Campaign:
    def __init__(self, box, mounts):
        self.box, self.mounts, self.tally = box, mounts, Counter()
        self.disks = {name: box.folder / name for name in ("target", "status", "state")}
        box.folder.chmod(0o711)
        for disk in self.disks.values():
            disk.mkdir(exist_ok=True)
            if mounts:
                subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "gantry-soak", disk], check=True)
                box.callback(subprocess.run, ["umount", "--lazy", disk])
        self.table = DIRTY_TABLE
        if box.db.name == "sqlite":
            box.db.target = str(path := self.disks["target"] / "target.db")
            box.db.path = path
        elif mounts and box.db.name == "postgres":
            (space := self.disks["target"] / "space").mkdir()
            shutil.chown(space, "postgres")
            box.db.script(f"create tablespace small location '{space}'")
            self.table += " tablespace small"
        elif mounts:
            self.table += f" data directory '{self.disks['target']}'"

    def kill(self, process, chance):
        process.kill()

    def stop(self, process, chance):
        process.terminate() if chance.random() < 0.5 else self.command("stop")

    def crash(self, process, chance):
        self.box.db.server.crash()
        self.box.db.server.start()

    def change_source(self, process, chance):
        with open(self.box.folder / "in.csv", "r+b") as source:
            source.seek(chance.randrange(os.path.getsize(source.name) + 9))
            source.write(b"999999,1,an intruder\n")

    def steer(self, process, chance):
        for words in chance.choices([["pause", "resume"], ["checkpoint"], ["rate=3000/s", "rate=unlimited"],
                                     [f"commit_rows={chance.randrange(1, 500)}"], ["max_rejects=5"]], k=2):
            for word in words:
                self.command(word)

    def fill(self, name, process, chance):
        if not self.mounts:
            with suppress(ProcessLookupError):
                resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (chance.randrange(60000), resource.RLIM_INFINITY))
            return
        with open(self.disks[name] / "filler", "wb", buffering=0) as filler, suppress(OSError):
            room = os.statvfs(self.disks[name])
            os.posix_fallocate(filler.fileno(), 0, (room.f_bavail - chance.randrange(4)) * room.f_bsize)

    def command(self, word):
        self.box.gantry("cmd", "in.csv", word, exit=None)

    def faults(self):
        faults = {"kill": self.kill, "stop": self.stop, "a changed source": self.change_source, "steering": self.steer,
                  **{f"a full {name} disk": functools.partial(self.fill, name) for name in self.disks}}
        return faults if self.box.db.name == "sqlite" else {**faults, "a server crash": self.crash}

    def disturb(self, chance, words, source):
        """One run, with one or two faults at random times."""
        process = self.box.start(*words, "rate=20000/s", "retries=8", f"streams={chance.randint(1, 3)}",
                                 f"commit_rows={chance.choice([40, 300, 'auto'])}")
        # A server cannot start on a full disk, so that comes last.
        names = sorted(chance.sample(sorted(self.faults()), chance.randint(1, 2)), key="a full target disk".__eq__)
        for name in names:
            time.sleep(chance.uniform(0, 0.2 / len(names)))
            self.faults()[name](process, chance)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        for disk in self.disks.values():
            (disk / "filler").unlink(missing_ok=True)
        if "a full target disk" in names and self.box.db.name == "maria":  # the server may have given up, or be about to
            self.crash(process, chance)
        code = process.wait(PATIENCE)
        assert code in (1, 2, 3, 4, 5, -signal.SIGKILL, -signal.SIGTERM), code
        self.tally.update((name, code) for name in names)
        return "a changed source" in names

    def run(self, seed):
        box, chance = self.box, random.Random(seed)
        source, rows, loaded, rejected = source_of(seed % 7)
        words = box.load_words(*SETTINGS, "status_dir=status", "--resume", *["commit=task"] * (chance.random() < 0.15))
        try:
            self.start_afresh(source)
            for _ in range(chance.randint(1, 3)):
                if self.disturb(chance, words, source) and not self.restore(source):
                    self.start_afresh(source)
            status = box.load(*words[4:], "max_rejects=100000", "rate=unlimited", exit=1)
            same((counts(status)[0], sum(counts(status)), box.rows()), (len(rows), RECORDS, rows))
            same(box.rows("select * from marks order by 1"), [("after",), ("before",)])
            same((box.read("status/in.csv.SUC"), box.read("status/in.csv.ERR")), (loaded, rejected))
            same(box.read("status/in.csv.MES").count("\n"), status["rejected"])
        except Exception as failure:
            raise AssertionError(f"seed {seed} on {box.db.name}: {failure}\n{box.gantry('log', 'in.csv', exit=None).stdout[:1500]}") from failure

    def restore(self, source):
        """False if the change came before the load began, which then rightly loaded that other file."""
        self.box.write("in.csv", source)
        with suppress(Exception):
            self.hashes.update(row[0] for row in self.box.rows("select source_hash from gantry_ledger"))
        return self.hashes <= {self.hash}

    def start_afresh(self, source):
        box = self.box
        box.db.reset()
        for name in ("status", "state"):
            for path in self.disks[name].iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        box.db.script(self.table + "; create table marks(what text)")
        box.write("in.csv", source)
        self.hashes, self.hash = set(), hash_of(source)


@functools.cache
def hash_of(source):
    return subprocess.run(["xxh128sum"], input=source.encode(), capture_output=True, check=True).stdout.split()[0].decode()


@test(on=(Sqlite, OwnPostgres, OwnMaria))
def every_run_ends_exact(box):
    campaign = Campaign(box, mounts=False)
    for seed in range(6):
        campaign.run(seed)
    assert any(code != 1 for _, code in campaign.tally), campaign.tally
