"""A private MariaDB server, on a Unix socket. MYSQLD names the program of a MySQL to use instead."""
import ctypes
import getpass
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

MYSQLD = os.environ.get("MYSQLD")


Cell = int | float | str | bytes | None


class Field(ctypes.Structure):
    """The start of a MYSQL_FIELD."""
    _fields_ = [("names", ctypes.c_char_p * 7), ("widths", ctypes.c_ulong * 2), ("lengths", ctypes.c_uint * 7),
                ("flags", ctypes.c_uint), ("decimals", ctypes.c_uint), ("charset", ctypes.c_uint), ("type", ctypes.c_int)]


class Handle(ctypes.c_void_p):
    """As a subclass, it stays a pointer."""


LIBRARY = ctypes.CDLL("libmariadb.so.3")
for name, result in {"init": Handle, "real_connect": Handle, "store_result": Handle, "error": ctypes.c_char_p,
                     "fetch_row": ctypes.POINTER(ctypes.c_void_p), "fetch_lengths": ctypes.POINTER(ctypes.c_ulong),
                     "fetch_field": ctypes.POINTER(Field)}.items():
    getattr(LIBRARY, f"mysql_{name}").restype = result
LIBRARY.mysql_server_init(0, None, None)
MULTI_STATEMENTS = 1 << 16
READERS = {**dict.fromkeys((1, 2, 3, 8, 9, 13), int), **dict.fromkeys((4, 5, 246), float)}


def read_rows(result: Handle) -> list[tuple[Cell, ...]]:
    fields = [LIBRARY.mysql_fetch_field(result).contents for _ in range(LIBRARY.mysql_num_fields(result))]
    readers = [READERS.get(field.type) or (bytes if field.charset == 63 and field.type > 245 else bytes.decode) for field in fields]
    rows = []
    while row := LIBRARY.mysql_fetch_row(result):
        lengths = LIBRARY.mysql_fetch_lengths(result)
        rows.append(tuple(read(ctypes.string_at(row[i], lengths[i])) if row[i] else None for i, read in enumerate(readers)))
    LIBRARY.mysql_free_result(result)
    return rows


class Session:
    def __init__(self, socket: Path, database: str) -> None:
        self.handle = LIBRARY.mysql_init(None)
        self.check(not LIBRARY.mysql_real_connect(self.handle, None, b"root", b"", database.encode(), 0, bytes(socket),
                                                  ctypes.c_ulong(MULTI_STATEMENTS)))
        self.run("set names utf8mb4")

    def check(self, failed: bool) -> None:
        if failed:
            message = LIBRARY.mysql_error(self.handle).decode(errors="replace")
            self.close()
            raise RuntimeError(message)

    def run(self, sql: str) -> list[tuple[Cell, ...]]:
        """The rows of the last statement that gives any."""
        rows: list[tuple[Cell, ...]] = []
        outcome = LIBRARY.mysql_query(self.handle, sql.encode())
        while outcome == 0:
            if result := LIBRARY.mysql_store_result(self.handle):
                rows = read_rows(result)
            outcome = LIBRARY.mysql_next_result(self.handle)
        self.check(LIBRARY.mysql_errno(self.handle) != 0)
        return rows

    def close(self) -> None:
        LIBRARY.mysql_close(self.handle)
        self.handle = None


class Server:
    def __init__(self, *settings: str, env: dict[str, str] | None = None) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="gantry-maria-"))
        self.env = {**os.environ, "TZ": "UTC", **(env or {})}
        self.socket = self.home / "socket"
        self.common = ["--no-defaults", f"--datadir={self.home}/data", f"--user={getpass.getuser()}", f"--tmpdir={self.home}"]
        self.settings = settings
        subprocess.run([MYSQLD, *self.common, "--initialize-insecure"] if MYSQLD else
                       ["mariadb-install-db", *self.common, "--auth-root-authentication-method=normal", "--skip-test-db"],
                       check=True, capture_output=True)

    def start(self) -> "Server":
        own = ["--mysqlx=off", "--skip-log-bin", "--local-infile"] if MYSQLD else []
        self.process = subprocess.Popen([MYSQLD or "/usr/sbin/mariadbd", *self.common, "--skip-networking", f"--socket={self.socket}",
                                         f"--log-error={self.home}/log", *own, *self.settings],
                                        env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while subprocess.run([*self.client_words(), "-e", "do 1"], capture_output=True).returncode:
            if self.process.poll() is not None:
                raise RuntimeError((self.home / "log").read_text())
            time.sleep(0.1)
        return self

    def crash(self) -> None:
        self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self.crash()
        shutil.rmtree(self.home)

    def url(self, database: str, user: str = "root") -> str:
        return f"mysql://{user}@{quote(str(self.socket), safe='')}/{database}"

    def client_words(self, database: str = "mysql") -> list[str]:
        return ["mariadb", "--no-defaults", "-uroot", f"--socket={self.socket}", "--default-character-set=utf8mb4",
                "--max-allowed-packet=1G", "--local-infile", "--batch", database]

    def run(self, sql: str, database: str = "mysql") -> list[tuple[Cell, ...]]:
        with closing(Session(self.socket, database)) as session:
            return session.run(sql)
