"""`gvds sql` on a terminal."""

import os
import pty
import select
import subprocess
import termios
import time

import pytest

from support import command

PATIENCE_S = 30


class Terminal:
    def __init__(self, home, *arguments):
        self.master, slave = pty.openpty()
        self.unread = b""
        self.process = subprocess.Popen(["setsid", "--ctty", command.GVDS, "sql", *arguments],
                                        stdin=slave, stdout=slave, stderr=slave,
                                        env=command.environment(**home, TERM="xterm"))
        os.close(slave)
        self.expect_prompt()

    def expect(self, text):
        """Returns what came before `text`."""
        while text.encode() not in self.unread:
            assert select.select([self.master], [], [], PATIENCE_S)[0], (text, self.unread)
            self.unread += os.read(self.master, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def expect_prompt(self, prompt="gvds> "):
        before = self.expect(prompt)
        wait_until(self.is_reading_a_key)
        return before

    def is_reading_a_key(self):
        with open(f"/proc/{self.process.pid}/stat") as stat:
            is_asleep = stat.read().split()[2] == "S"
        return is_asleep and not termios.tcgetattr(self.master)[3] & termios.ICANON

    def press(self, keys):
        os.write(self.master, keys.encode())

    def type(self, keys, prompt="gvds> "):
        self.press(keys)
        return self.expect_prompt(prompt)

    def leave(self, keys):
        self.press(keys)
        return self.process.wait(PATIENCE_S)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def shell(home):
    terminals = []

    def start(source):
        terminals.append(Terminal(home, "-s", f"s={source.url}"))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.master)


def test_statements_commands_and_errors(shell, sqlite):
    sqlite.run("CREATE TABLE pets AS SELECT char(27) || '[2J' AS s")
    terminal = shell(sqlite)
    terminal.type("select 'é' ||\n", "...> ")
    assert "é日本" in terminal.type("'日本';\n")
    assert "42S02" in terminal.type("select * from nope;\n")
    assert "pets" in terminal.type("\\tables\n")
    assert "unknown command" in terminal.type("\\nope\n")
    terminal.type("\\format csv\n")
    assert "s\r\n\\x1b[2J\r\n" in terminal.type("select s from pets;\n")
    terminal.type("begin; delete from pets;\n", "gvds*> ")
    terminal.type("rollback;\n")
    assert terminal.leave("\\q\n") == 0


def test_history_outlives_the_shell(shell, sqlite, home):
    first = shell(sqlite)
    first.type("select 6 *\n", "...> ")
    first.type("7;\n")
    assert first.leave("\x04") == 0
    assert (home["HOME"] / ".gvds_history").stat().st_mode & 0o077 == 0
    assert " 42\r\n" in shell(sqlite).type("\x10\n")


def test_ctrl_c_drops_a_line_and_cancels_a_statement(shell, postgresql):
    postgresql.run("CREATE VIEW slow AS SELECT CAST(pg_sleep(100) AS text) AS s")
    terminal = shell(postgresql)
    terminal.type("select 'unfinished\n", "...> ")
    terminal.type("\x03")
    terminal.press("select s from slow;\n")
    wait_until(lambda: postgresql.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' "
                                      "AND datname = current_database()"))
    assert "HY008" in terminal.type("\x03")
    assert " 42\r\n" in terminal.type("select 6 * 7;\n")
    assert terminal.leave("exit\n") == 0
