"""A job on a named pipe, and its writers."""
import fcntl
import os
import signal
import termios
from contextlib import contextmanager

from harness import until


class Feed:
    def __init__(self, box, *settings):
        self.box, self.settings = box, settings
        self.path = box.folder / "feed"
        os.mkfifo(self.path)

    def start(self, *words):
        self.box.gantry(*self.box.load_words("--detach", *self.settings, *words, source="feed"))
        return self

    @contextmanager
    def writer(self):
        with open(self.path, "wb", buffering=0) as pipe:
            yield pipe

    def write(self, text):
        """As a writer of its own, whose leaving has been seen by the time that this returns."""
        with self.writer() as pipe:
            pipe.write(text if isinstance(text, bytes) else text.encode())
        until(lambda: not (files := self.spool()) or files[-1].suffix and files[-1].stat().st_size == 0 and self.taken()
              or self.status()["exit"] is not None)

    def taken(self):
        try:
            fd = os.open(self.path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return True
        waiting = fcntl.ioctl(fd, termios.FIONREAD, bytes(4))
        os.close(fd)
        return waiting == bytes(4)

    def spool(self):
        return sorted(self.box.folder.glob("state/gantry/spools/*/0*"))

    def spooled_bytes(self):
        total = 0
        for path in self.spool():
            try:
                total += path.stat().st_size
            except FileNotFoundError:
                pass
        return total

    def status(self):
        return self.box.status("feed")

    def await_read(self, count):
        return until(lambda: (status := self.status())["read"] >= count and status, self.status)

    def command(self, *words):
        return self.box.gantry("cmd", "feed", *words).stdout

    def kill(self):
        os.kill(self.status()["pid"], signal.SIGKILL)
        self.wait(4)

    def wait(self, exit=0):
        self.box.gantry("wait", "feed", exit=exit)
        return self.status()
