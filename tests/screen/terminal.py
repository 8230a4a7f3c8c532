"""A real terminal, by way of a private tmux server."""
import itertools
import shlex
import subprocess

from harness import until


class Terminal:
    numbers = itertools.count()

    def __init__(self, box, width=80, height=24, **env):
        self.box = box
        # The leak check can spin for ever if a hang-up reaches it, so it is for tests that quit by key.
        self.env = {**box.env, "LSAN_OPTIONS": "detect_leaks=0", **env}
        self.env.pop("TMUX", None)
        self.socket = str(box.folder / f"tmux{next(self.numbers)}")
        self.tmux("-u", "-f", "/dev/null", "new-session", "-d", "-x", str(width), "-y", str(height),
                  "env PS1=shell: bash --norc")
        box.callback(self.close)
        self.see("shell:")

    def tmux(self, *words):
        return subprocess.run(["tmux", "-S", self.socket, *words], cwd=self.box.folder, env=self.env,
                              capture_output=True, text=True, check=True).stdout

    def close(self):
        subprocess.run(["tmux", "-S", self.socket, "kill-server"], capture_output=True)

    def gantry(self, *words):
        self.type(shlex.join([self.box.program, *words]) + '; echo "exit $?"')
        self.press("Enter")

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def command(self, line):
        self.type(":" + line)
        self.press("Enter")

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, condition):
        return until(lambda: condition(screen := self.screen()) and screen, self.screen)

    def see(self, *words):
        return self.wait(lambda screen: all(word in screen for word in words))
