# SPDX-License-Identifier: GPL-2.0-only
"""Gives DuckDB six columns of script, and has it use each of them.

    duckdb_sum.py arrow|csv COMMAND CAPTURE ROWS
"""

import subprocess
import sys

import duckdb
import tidemark

FIELDS = "cpu,time_ns,tid,comm,ip,symbol"
# CSV has addresses in hexadecimal, which DuckDB reads as numbers if told to.
CSV = """read_csv('/dev/fd/%d', header = true, auto_detect = false, columns = {
    cpu: 'INTEGER', time_ns: 'BIGINT', tid: 'INTEGER', comm: 'VARCHAR',
    ip: 'UBIGINT', symbol: 'VARCHAR'})"""

way, program, capture, expected = sys.argv[1:]
connection = duckdb.connect(config={"threads": 2})
if way == "arrow":
    source = "given"
    connection.register(source, tidemark.open(capture, jobs=2).script(FIELDS))
else:
    command = subprocess.Popen(
        [program, "script", capture, "-j2", "--format", "csv", "-F", FIELDS],
        stdout=subprocess.PIPE)
    assert command.stdout
    source = CSV % command.stdout.fileno()
sums = connection.sql(f"""
    SELECT count(*), sum(cpu), max(time_ns), sum(tid), sum(strlen(comm)),
           max(ip), sum(strlen(symbol)) FROM {source}""").fetchall()[0]
print(sums)
sys.exit(sums[0] != int(expected))
