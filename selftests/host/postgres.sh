# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# A private server of Debian's PostgreSQL, in the current directory, on loopback.
# Its program is a copy, so that no probe touches a server that someone else runs.

PG_BIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
PG_PORT=$(python3 -c 'import socket
s = socket.create_server(("127.0.0.1", 0))
print(s.getsockname()[1])')
export PGHOST=127.0.0.1 PGPORT="$PG_PORT" PGUSER=nobody PGDATABASE=postgres

# It refuses to run as root.
as_owner()
{
	setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

# start_postgres SCALE: the server finds its other files relative to its program.
start_postgres()
{
	local top=${PG_BIN%/bin}

	mkdir -p "pg$PG_BIN" pg/data
	cp "$PG_BIN/postgres" "pg$PG_BIN"
	ln -s "$top/lib" "pg$top/lib"
	ln -s /usr/share pg/usr/share
	chown nobody pg/data
	as_owner "$PG_BIN/initdb" --no-sync --auth trust -D pg/data >pg/log
	as_owner "pg$PG_BIN/postgres" -D pg/data -h $PGHOST -k '' -F \
		>pg/log 2>&1 &
	await "$PG_BIN/pg_isready" -q
	"$PG_BIN/pgbench" -q -i -s "$1" 2>>pg/log
}

postmaster()
{
	head -n 1 pg/data/postmaster.pid
}

stop_postgres()
{
	[ -e pg/data/postmaster.pid ] || return 0
	kill -QUIT "$(postmaster)"
	await test ! -e pg/data/postmaster.pid
}
