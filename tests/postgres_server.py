"""A private PostgreSQL server, on a Unix socket unless told otherwise. PG_BINDIR picks its programs."""
import glob
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

BINDIR = Path(os.environ.get("PG_BINDIR") or max(glob.glob("/usr/lib/postgresql/*/bin"), default="/usr/bin"))
# The server refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


class Server:
    def __init__(self, *settings: str, port: int = 5432, env: dict[str, str] | None = None) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="gantry-pg-"))
        self.port, self.env = port, {**os.environ, **(env or {})}
        if OWNER:
            shutil.chown(self.home, OWNER)
        self.tool("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--locale=C.UTF-8", "-N")
        self.configure("listen_addresses = ''", f"unix_socket_directories = '{self.home}'", f"port = {port}",
                       "timezone = 'UTC'", *settings)

    def configure(self, *settings: str) -> None:
        with open(self.home / "data/postgresql.conf", "a") as file:
            file.writelines(setting + "\n" for setting in settings)

    def tool(self, name: str, *arguments: str) -> None:
        subprocess.run([BINDIR / name, "-D", "data", *arguments], cwd=self.home, user=OWNER, env=self.env,
                       check=True, stdout=subprocess.DEVNULL)

    def start(self) -> "Server":
        self.tool("pg_ctl", "-w", "-l", "log", "start")
        return self

    def crash(self) -> None:
        self.tool("pg_ctl", "-w", "-m", "immediate", "stop")

    def close(self) -> None:
        if (self.home / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.home)

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}@{quote(str(self.home), safe='')}:{self.port}/{database}"


def psql_words(url: str) -> list[str]:
    return [str(BINDIR / "psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", url]


def psql(url: str, sql: str) -> str:
    done = subprocess.run(psql_words(url), input=sql, capture_output=True, text=True,
                          env={**os.environ, "PGCLIENTENCODING": "UTF8"})
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout
