"""A connection in a process of its own, which a test can stop or kill at any point."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pyodbc


class OtherProcess:
    def __init__(self, connection_string: str, autocommit: bool = True) -> None:
        self._process = subprocess.Popen([sys.executable, "-m", __name__], text=True,
                                         cwd=Path(__file__).parents[1],
                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.send([connection_string, autocommit])
        self.receive()

    def send(self, *request: Any) -> None:
        """Starts a statement, of whose rows all are fetched, or as many as the second argument."""
        print(json.dumps(request), file=self._process.stdin, flush=True)

    def receive(self) -> list[tuple[Any, ...]]:
        assert self._process.stdout
        return [tuple(row) for row in json.loads(self._process.stdout.readline())]

    def rows(self, *request: Any) -> list[tuple[Any, ...]]:
        self.send(*request)
        return self.receive()

    def stop(self) -> None:
        """As Ctrl-Z or a debugger would."""
        self._process.send_signal(signal.SIGSTOP)

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()


def serve() -> None:
    ((text, autocommit),) = json.loads(input())
    cursor = pyodbc.connect(text, autocommit=autocommit).cursor()
    print([], flush=True)
    for line in sys.stdin:
        statement, *count = json.loads(line)
        result = []
        if cursor.execute(statement).description:
            result = cursor.fetchmany(*count) if count else cursor.fetchall()
        print(json.dumps([list(row) for row in result], default=str), flush=True)


if __name__ == "__main__":
    serve()
