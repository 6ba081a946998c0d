"""The `select` and `fetch` works of odbc_client.c, through pyodbc, with the same arguments."""

import sys
import time

import pyodbc

from bench.data import name_checksum, scattered_key


def main() -> None:
    table_rows, warm_up, count = map(int, sys.argv[1:4])
    connection_string, work, sql = sys.argv[4:7]
    cursor = pyodbc.connect(connection_string).cursor()  # autocommit is off, as pyodbc has it

    def operate(number: int) -> tuple[float, int]:
        params = [scattered_key(table_rows, number)] if work == "select" else []
        seconds, checksum, start = 0.0, 0, time.perf_counter()
        cursor.execute(sql, *params)
        while rows := cursor.fetchmany(1000):
            seconds += time.perf_counter() - start  # Python's sums would drown the driver's time
            checksum += sum(key + quantity + int(price * 4) + name_checksum(name)
                            + created.hour * 3600 + created.minute * 60 + created.second
                            for key, quantity, price, name, created in rows)
            start = time.perf_counter()
        return seconds + time.perf_counter() - start, checksum

    print(flush=True)  # it times itself, and always runs alone
    timed = [operate(number) for number in range(warm_up + count)][warm_up:]
    print(sum(seconds for seconds, _ in timed), sum(checksum for _, checksum in timed))


if __name__ == "__main__":
    main()
