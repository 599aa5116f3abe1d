"""The jobs of table.py, with a `check` that is slow and does not fail. It is slowest for 5."""

import time

from libraries import table


def check(number):
    time.sleep(0.6 if number == 5 else 0.15)  # @slow
    return int(number)


def check_row(row):
    return {"n": check(row["n"])}


def run(job):
    table.check, table.check_row, table.TIMEOUT = check, check_row, 60
    getattr(table, job)()
