# SPDX-License-Identifier: GPL-2.0-only
"""Gives DuckDB six columns of script, and has it use each of them.

    duckdb_sum.py arrow|csv COMMAND CAPTURE ROWS symbol|total_latency
"""

import subprocess
import sys

import duckdb
import tidemark

LAST = {"symbol": ("VARCHAR", "sum(strlen(symbol))"),
        "total_latency": ("INTEGER", "sum(total_latency)")}
# CSV has addresses in hexadecimal, which DuckDB reads as numbers if told to.
CSV = """read_csv('/dev/fd/%d', header = true, auto_detect = false, columns = {
    cpu: 'INTEGER', time_ns: 'BIGINT', tid: 'INTEGER', comm: 'VARCHAR',
    ip: 'UBIGINT', %s: '%s'})"""

way, program, capture, expected, last = sys.argv[1:]
fields = f"cpu,time_ns,tid,comm,ip,{last}"
connection = duckdb.connect(config={"threads": 2})
if way == "arrow":
    source = "given"
    connection.register(source, tidemark.open(capture, jobs=2).script(fields))
else:
    command = subprocess.Popen(
        [program, "script", capture, "-j2", "--format", "csv", "-F", fields],
        stdout=subprocess.PIPE)
    assert command.stdout
    source = CSV % (command.stdout.fileno(), last, LAST[last][0])
sums = connection.sql(f"""
    SELECT count(*), sum(cpu), max(time_ns), sum(tid), sum(strlen(comm)),
           max(ip), {LAST[last][1]} FROM {source}""").fetchall()[0]
print(sums)
sys.exit(sums[0] != int(expected))
