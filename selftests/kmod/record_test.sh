#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# tidemark record and tidemark status, as a user runs them. For guests only: it
# unloads the module and mounts over parts of /proc and /sys.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

PMUS=/sys/bus/event_source/devices
TRACING=/sys/kernel/tracing

lacks()
{
	! grep -q -e "$1" "$2"
}

# is_whole [CAPTURE]: the markers close with an END block.
is_whole()
{
	[ "$(tail -c 8 "${1:-tidemark.data}/markers" | od -An -tx8)" = \
		" 0000000000000005" ]
}

# info FIELD: a 32-bit field of the last INFO block.
info()
{
	od -An -v -tu4 -w8 tidemark.data/markers | awk -v field="$1" '
		NR == 3 { block = NR }
		NR == block { is_info = $1 == 1; body = NR + 1; block = body + $2 / 8 }
		is_info && NR == body + int(field / 2) { value = $(1 + field % 2) }
		END { print value }'
}

markers()
{
	tidemark record --markers-only --no-kernel-text "$@"
}

# Leaves out the work of perf that is slow under emulation.
quick()
{
	tidemark record --no-kernel-text --perf-option --no-buildid \
		--perf-option --no-bpf-event "$@"
}

is_idle()
{
	tidemark status | grep -q 'recording: *no'
}

test_default_capture()
{
	exits 3 tidemark record -- sh -c 'exit 3'
	says 'no trace unit.*timer'
	is_whole
	[ "$(stat -c %a tidemark.data)" = 700 ]
	[ -z "$(find tidemark.data -perm /077)" ]
	grep -q 'tmk_switch_ftrace_hook' tidemark.data/kallsyms
	[ "$(head -c 4 tidemark.data/kcore)" = "$(printf '\177ELF')" ]
	[ "$(stat -c %s tidemark.data/kcore)" -gt 3000000 ]
	grep -q LINUX_2 tidemark.data/vdso

	perf evlist -v -i tidemark.data/perf.data >events
	grep -q 'cpu-clock.*sample_type: [A-Z|]*TIME[A-Z|]*CPU' events
	lacks context_switch events
}

test_switch_events_and_death_by_signal()
{
	exits 137 quick -a -e task-clock --switch-events sh -c 'kill -9 $$'
	lacks timer output
	perf evlist -v -i tidemark.data/perf.data >events
	grep -q task-clock events
	grep -q 'context_switch: 1' events
}

test_markers_only()
{
	exits 5 markers --perf /missing sh -c 'echo hello; exit 5'
	says hello
	is_whole
	[ "$(cd tidemark.data && echo *)" = "kallsyms markers wall-clock" ]
	exits 143 markers sh -c 'kill $$'
}

test_ctrl_c()
{
	exits 0 type_ctrl_c tidemark.data/perf.data tidemark record -a \
		--no-kernel-text --perf-option --no-buildid \
		--perf-option --no-bpf-event
	says 'Captured and wrote'
	is_whole
}

test_ctrl_c_with_markers_only()
{
	exits 0 type_ctrl_c tidemark.data/kallsyms tidemark record --markers-only
	is_whole
	exits 130 type_ctrl_c began tidemark record --markers-only \
		sh -c 'echo >began; exec sleep 100'
	is_whole
}

test_sigterm_reaches_the_command()
{
	exits 143 markers sh -c 'kill $PPID; exec sleep 100'
	is_whole
}

test_killed_recorder()
{
	exits 137 markers sh -c 'before=$(stat -c %s tidemark.data/markers)
		while [ $(stat -c %s tidemark.data/markers) = $before ]; do
			sleep 1
		done
		kill -9 $PPID'
	await is_idle
}

test_killed_recorder_interrupts_perf()
{
	printf '%s\n' '#!/bin/sh' 'trap "touch stopped; exit" INT' \
		'kill -9 $PPID' 'for i in $(seq 30); do sleep 1; done' >fake-perf
	chmod +x fake-perf
	exits 137 quick --perf ./fake-perf
	await test -e stopped
	await is_idle
}

# with_pmus NAME...: the arguments for perf on a machine with these PMUs. A
# NAME of the form PATH=TEXT is a file in one.
with_pmus()
{
	rm -rf pmus
	for entry; do
		case $entry in
		*=*)
			mkdir -p "pmus/${entry%/*}"
			echo "${entry#*=}" >"pmus/${entry%=*}"
			;;
		*) mkdir -p "pmus/$entry" ;;
		esac
	done
	printf '#!/bin/sh\necho "$@"\n' >fake-perf
	chmod +x fake-perf
	exits 1 unshare -m sh -c "mount --bind pmus $PMUS &&
		tidemark record --no-kernel-text --perf ./fake-perf -C 1 \
			--perf-option -v -- true -x"
}

test_default_events()
{
	with_pmus cs_etm arm_spe_0 arm_spe_1
	says '-e arm_spe_0/ts_enable=1,jitter=1,period=4096/ -e arm_spe_1/ts_enable=1,jitter=1,period=4096/ --data -C 1 -v -- true -x$'
	says '--no-switch-events'
	with_pmus cpu intel_pt
	says '-e intel_pt/tsc=1/ -C'
	with_pmus cs_etm
	says 'no CPU has an ETM.*modprobe'
	says '-e cpu-clock'
	with_pmus cs_etm/cpu0
	says '-e cs_etm/timestamp=1/ -C'

	with_pmus intel_pt/caps/mtc=1 intel_pt/caps/psb_cyc=1
	says '-e intel_pt/tsc=1,mtc=1,cyc=1/ -C'
	with_pmus intel_pt/caps/mtc=1 intel_pt/caps/psb_cyc=0
	says '-e intel_pt/tsc=1,mtc=1/ -C'
	with_pmus cs_etm/cpu0/trcidr/trcidr0=0x28000ea1 \
		cs_etm/cpu0/trcidr/trcidr2=0x488
	says '-e cs_etm/timestamp=1,contextid=1,cycacc=1/ -C'
	with_pmus cs_etm/cpu0/trcidr/trcidr0=0x28000ea1 \
		cs_etm/cpu1/trcidr/trcidr0=0x28000e21
	says '-e cs_etm/timestamp=1/ -C'
}

test_perf_fails()
{
	exits 1 quick -e no-such-event true
	says 'perf ended with status'
	is_whole
}

test_missing_programs()
{
	exits 1 tidemark record --perf /missing true
	says 'install perf'
	exits 1 tidemark record no-such-command
	says "cannot run 'no-such-command'"
	[ ! -e tidemark.data ]
}

test_missing_permission()
{
	exits 1 as_nobody record --markers module true
	says 'run as root'
	exits 1 as_nobody record -a true
	says 'whole CPUs needs root'
	exits 1 unshare -p -f tidemark record --markers module true
	says 'outside any container'
	exits 0 as_nobody status
	says 'counter:'
	lacks switches output
}

test_wrong_usage()
{
	exits 2 tidemark record --ring-size 12K true
	says 'power of two'
	exits 2 tidemark record --ring-size 2G true
	exits 2 tidemark record --ring-size 4KB true
	exits 2 tidemark record -a -p 1
	exits 2 tidemark record --markers-only -e cycles
	exits 2 tidemark status now
}

test_keeps_the_last_capture()
{
	markers true
	markers true
	cp tidemark.data/markers second
	markers -o tidemark.data/ true
	cmp second tidemark.data.old/markers

	touch tidemark.data.old/notes
	exits 1 markers true
	says 'move that away'
	cmp second tidemark.data.old/markers
	is_whole
}

test_spares_other_directories()
{
	mkdir empty work
	touch work/notes
	ln -s empty link
	exits 1 markers -o work true
	says 'neither a capture'
	exits 1 markers -o link/ true
	exits 1 markers -o missing/capture true
	says 'No such file'
	markers -o empty true
	is_whole empty
	[ "$(stat -c %a empty)" = 700 ]
}

test_full_disk()
{
	mkdir small
	exits 1 unshare -m sh -c 'mount -t tmpfs -o size=64k none small &&
		tidemark record --markers-only -o small/capture sh -c "
			cat /dev/zero >small/filler
			perf bench sched pipe -l 2000"'
	says 'cannot write the markers: No space'
}

test_hidden_kernel()
{
	sed 's/^[0-9a-f]*/0000000000000000/;100q' /proc/kallsyms >zeros
	exits 0 unshare -m sh -c 'mount --bind zeros /proc/kallsyms &&
		tidemark record --markers-only true'
	says 'hides its addresses.*no names'
	[ "$(cd tidemark.data && echo *)" = "markers vdso wall-clock" ]

	exits 0 unshare -m sh -c 'mount --bind zeros /proc/kcore &&
		tidemark record --markers-only true'
	says '/proc/kcore.*ambiguous'
	[ ! -e tidemark.data/kcore ]
	is_whole
}

test_reports_losses()
{
	exits 0 markers --ring-size "$(page_size)" sh -c 'kill -STOP $PPID
		for i in $(seq 400); do /bin/true; done
		kill -CONT $PPID'
	says 'lost [0-9]* switches.*--ring-size'
	is_whole
}

test_status_and_second_recorder()
{
	exits 1 markers sh -c 'tidemark status
		tidemark record --markers module -o second true'
	says 'recording: *yes'
	says 'hook: *ftrace'
	says '^ *1  *[1-9]'
	says 'another recording'
	[ ! -e second ]
	is_idle
	[ -z "$(cat "$TRACING/enabled_functions")" ]
}

test_notices_other_ftrace_users()
{
	unshare -m sh -c "umount $TRACING &&
		tidemark record --markers-only --no-kernel-text true"
	[ $(($(info 2) & 1)) = 1 ]

	echo perf_output_begin >"$TRACING/set_ftrace_filter"
	markers sh -c "echo function >$TRACING/current_tracer"
	echo nop >"$TRACING/current_tracer"
	[ $(($(info 2) & 1)) = 0 ]
}

test_missing_module_and_forced_hook()
{
	rmmod tidemark
	exits 1 tidemark record --markers module true
	says 'not loaded.*modprobe'
	exits 0 markers true
	says 'come from BPF.*but the module is not loaded'
	exits 0 tidemark status
	says 'module: *not loaded'

	insmod /tidemark.ko hook=tracepoint
	exits 0 markers true
	echo auto >/sys/module/tidemark/parameters/hook
	says 'using the tracepoint hook'
	[ "$(info 1)" = 3 ]
}

run_tests
