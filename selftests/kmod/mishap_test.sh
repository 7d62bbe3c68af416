#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# What tidemark record leaves when things go wrong around it, as the decoder
# sees it. For guests only: it mounts file systems and makes cgroups.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

SPIN='while [ ! -e enough ]; do :; done'

# start OPTION...: a recorder in the background.
start()
{
	tidemark record --no-kernel-text "$@" >output 2>&1 &
	recorder=$!
}

# A small buffer, so that samples soon reach the file.
start_perf()
{
	start -e cpu-clock/period=4000000/ --perf-option -m1 \
		--perf-option --no-bpf-event "$@"
}

ends_with()
{
	local status=0

	wait "$recorder" || status=$?
	recorder=
	cat output
	[ "$status" = "$1" ]
}

is_larger()
{
	[ "$(stat -c %s "$1")" -gt "$2" ]
}

# await_samples CAPTURE: of a command that has created "began".
await_samples()
{
	await test -e began
	await is_larger "$1/perf.data" $(($(stat -c %s "$1/perf.data") + 8192))
	await is_larger "$1/markers" "$(stat -c %s "$1/markers")"
}

# decodes CAPTURE: to rows that name the command. Keeps the messages for says.
decodes()
{
	tidemark script "$1" --format csv >rows 2>output || echo failed >rows
	cat output
	grep -q "^sample,.*,$(cat began),sh," rows
}

is_gone()
{
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

small_disk()
{
	mkdir disk
	mount -t tmpfs -o size=32m none disk
}

fill_disk()
{
	if cat /dev/zero >disk/filler; then
		return 1
	fi
}

test_full_disk_is_told_while_the_command_runs()
{
	small_disk
	start --markers-only -o disk/capture sh -c 'touch began
		while [ ! -e enough ]; do usleep 1000; done; touch finished'
	await test -e began
	fill_disk
	await says 'No space left.*the command goes on'
	[ ! -e finished ]
	touch enough
	ends_with 1
	[ -e finished ]
}

test_full_disk_ends_a_recording_without_a_command()
{
	small_disk
	start --markers-only -o disk/capture
	await test -s disk/capture/kallsyms
	fill_disk
	await is_gone "$recorder"
	ends_with 1
	says 'No space left.*the recording stops'
}

test_full_disk_leaves_the_samples()
{
	small_disk
	start_perf -o disk/capture sh -c "echo \$\$ >began; $SPIN"
	await_samples disk/capture
	fill_disk
	await is_gone "$recorder"
	ends_with 1
	says 'perf ended with status.*keeps what was written'
	decodes disk/capture
	says 'perf was interrupted'
}

test_limit_on_file_size()
{
	ulimit -f 128
	start --markers-only
	await is_gone "$recorder"
	ends_with 1
	says 'cannot write the markers: File too large'
}

test_killed_perf()
{
	start_perf sh -c "echo \$PPID >perf; echo \$\$ >began; $SPIN"
	await_samples tidemark.data
	kill -9 "$(cat perf)"
	ends_with 1
	says 'perf ended with status 137'
	touch enough
	decodes tidemark.data
	says 'perf was interrupted'
	[ "$(grep -c 'recorder did not finish' output)" = 0 ]
}

test_killed_recorder()
{
	start_perf sh -c "echo \$PPID >perf; echo \$\$ >began; $SPIN"
	await_samples tidemark.data
	kill -9 "$recorder"
	ends_with 137
	await is_gone "$(cat perf)"
	tidemark status | grep -q 'recording: *no'
	decodes tidemark.data
	says 'recorder did not finish'
	[ "$(grep -c 'perf was interrupted' output)" = 0 ]

	cp tidemark.data/markers unfinished
	start --markers-only true
	ends_with 0
	cmp unfinished tidemark.data.old/markers
}

test_planted_symlinks()
{
	mkdir capture other elsewhere
	echo precious >elsewhere/markers
	ln -s ../elsewhere/markers other/perf.data
	start --markers-only -o other true
	ends_with 1
	says 'neither a capture'

	ln -s ../elsewhere/markers capture/markers
	ln -s ../elsewhere capture/perf.data
	ln -s elsewhere capture.old
	start --markers-only -o capture true
	ends_with 1
	says 'move that away'

	# The links become the old capture, which the second round removes.
	rm capture.old
	for _ in first second; do
		start --markers-only -o capture true
		ends_with 0
	done
	[ "$(ls elsewhere)" = markers ]
	[ "$(cat elsewhere/markers)" = precious ]
}

test_directory_swapped_for_a_symlink()
{
	mkdir elsewhere
	printf '%s\n' '#!/bin/sh' \
		'[ -e moved ] || { mv capture moved; ln -s elsewhere capture; }' \
		'exec perf "$@"' >swapping-perf
	chmod +x swapping-perf
	start_perf -o capture --perf ./swapping-perf true
	ends_with 0
	[ -L capture ]
	[ -z "$(ls elsewhere)" ]
	[ -s moved/perf.data ]
}

has_cgroup()
{
	strings -n 1 tidemark.data/markers | grep -qx "$1"
}

watches()
{
	[ "$(cat "/proc/$recorder/fdinfo"/* | grep -c ^inotify)" = "$1" ]
}

test_names_cgroups_that_come_and_go()
{
	local top=/sys/fs/cgroup/before

	mkdir "$top"
	start --markers-only
	await test -s tidemark.data/kallsyms
	has_cgroup /before
	mkdir -p "$top/pod/during"
	await has_cgroup /before/pod/during
	watches 4
	rmdir "$top/pod/during" "$top/pod" "$top"
	await watches 1
	kill "$recorder"
	ends_with 0
}

clean_up()
{
	touch enough
	[ -z "$recorder" ] || kill -9 "$recorder"
	[ ! -e disk ] || umount -l disk
}

run_tests
