# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154,SC2016
#
# The checks of who a task is. Each first shows that its situation arose.

# So that a function of a few dozen instructions is sure to be sampled.
DENSE="--tick 40 --late 2 --period 3"

# role NAME: the tid that the guest gave for it.
role()
{
	sed -n "s/^$1=//p" "$boot/roles" | grep .
}

by_cpu()
{
	awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "cpu") at = i }
		 { print (NR == 1 ? -1 : $at) "," $0 }' | sort -s -n -t, -k1,1 |
		cut -d, -f2-
}

# decode 'LOG SETTING...' OPTION...: puts the truth beside each row, in "rows".
decode()
{
	local buffer

	# shellcheck disable=SC2086
	dir=$(capture $1)
	input=("$dir" "${@:2}")
	for buffer in "$dir"/spe.*; do
		[ ! -e "$buffer" ] || input+=(--aux "spe:${buffer##*.}=$buffer")
	done
	paste -d, <(by_cpu <"$dir/truth.csv" | sed '1s/[a-z]\+/true_&/g') \
		<("$TIDEMARK" script "${input[@]}" --format csv 2>messages |
			by_cpu) >rows
}

# pick FILE 'COLUMN...' CONDITION...: those columns of the rows that meet each
# condition, which is COLUMN=REGEX.
pick()
{
	"$LAB_DIR/pick" "$@"
}

# are 'COLUMN...' VALUES CONDITION...: the rows have these values and no others.
# VALUES has a line for each combination, in sorted order.
are()
{
	local found

	found=$(pick rows "$1" "${@:3}" | sort -u)
	echo "$1 where ${*:3}: ${found//$'\n'/; }"
	[ "$found" = "$2" ] || die "expected: ${2//$'\n'/; }"
}

# totals KEY 'COLUMN...' CONDITION...: from the report by KEY.
totals()
{
	"$TIDEMARK" report "${input[@]}" --by "$1" --format csv >totals 2>messages
	pick totals "${@:2}" | sort
}

count()
{
	pick rows cpu "$@" | wc -l
}

lines()
{
	printf '%s\n' "$@"
}

reaped_task()
{
	local run="switches-reaped $DENSE" tid returns

	tid=$(role reaped)
	# perf has no id for such a task, so its records show it coming back.
	returns=$(PERF_CONFIG=/dev/null perf script -f -i "$boot/switches/perf.data" \
		--show-switch-events -F pid,tid 2>/dev/null |
		grep -c -E -- '^ *-1/-1 .*SWITCH_CPU_WIDE IN') || true
	echo "perf saw a reaped task switched in $returns times"
	[ "$returns" -gt 0 ]

	never_wrong "$run"
	never_wrong "$run" --no-markers --no-perf
	decode "$run"
	are "pid tid comm" "$tid $tid reaped" "true_tid=$tid" symbol=do_task_dead
	# Its exit spans two turns, and the second has the rest of it.
	[ "$(pick rows true_slice "true_tid=$tid" \
		'symbol=release_task|do_task_dead' | sort -u | wc -l)" -gt 1 ]
	[ "$(count "true_tid=$tid" confidence=unknown)" = 0 ]
}

# Nothing records when the tids are exchanged, before the old memory is freed.
# That doubt has to end within the exec, and the rest has the usual floor.
# only_the_exchange_is_in_doubt PID TID
only_the_exchange_is_in_doubt()
{
	local exchange

	are confidence exact "true_pid=$1" 'symbol=setup_arg_pages|compute'
	exchange=$(count confidence=ambiguous "tid=$1|$2" "other_tid=$1|$2")
	[ $((100 * $(count confidence=exact))) -ge $((98 * ($(count) - exchange))) ]
}

exec_outside_the_leader()
{
	local run="switches-takeover $DENSE $*" pid tid

	pid=$(role leader)
	tid=$(role usurper)
	[ "$(role reuser)" = "$tid" ]
	score "$run" --no-perf
	score "$run" --no-markers --no-perf
	decode "$run" --symfs "$boot/root" --ignore markers
	only_the_exchange_is_in_doubt "$pid" "$tid"

	decode "$run" --symfs "$boot/root"
	only_the_exchange_is_in_doubt "$pid" "$tid"
	are "true_pid true_tid pid tid comm" "$(lines \
		"$pid $pid $pid $pid exe" "$pid $pid $pid $pid leader" \
		"$pid $tid $pid $tid usurper" "$tid $tid $tid $tid reuser" |
		sort)" symbol=compute
	[ "$(totals thread "pid tid comm" "tid=$pid|$tid")" = "$(lines \
		"$pid $pid exe" "$pid $pid leader" "$pid $tid usurper" \
		"$tid $tid reuser" | sort)" ]
}

# The register names a tid that is gone, and then one that is another's.
stale_context()
{
	local run="switches-takeover $DENSE --context 1"

	exec_outside_the_leader --context 1
	[ "$(count "context=$(role reuser)" "true_tid=$(role leader)" \
		'symbol=.*wait.*')" -gt 0 ]
	score "$run" --no-perf -- --ignore markers,switch-records
}

pid_namespaces()
{
	local run="switches-containers --tick 40" red blue cgroup

	red=$(role red)
	blue=$(role blue)
	never_wrong "$run" --no-perf
	decode "$run"
	are "pid ns_pid ns_tid cgroup" \
		"$(lines "$red 1 1 /red" "$red 1 2 /red")" \
		"true_pid=$red" mode=user
	are "pid ns_pid ns_tid cgroup" \
		"$(lines "$blue 1 1 /pod/blue" "$blue 1 2 /pod/blue")" \
		"true_pid=$blue" mode=user comm=tenant
	are cgroup "$(lines / /pod/blue)" "true_pid=$blue" mode=user
	for cgroup in /red /pod/blue; do
		[ "$(totals cgroup samples "cgroup=$cgroup")" = \
			"$(count "cgroup=$cgroup")" ]
	done
}

# cache PROGRAM: puts it in perf's build id cache under the current directory.
cache()
{
	local id

	id=$(readelf -n "$1" | awk '/Build ID/ { print $3 }')
	install -D "$1" ".debug/.build-id/${id:0:2}/${id:2}/elf"
}

files_at_one_path()
{
	local run="switches-containers --tick 40" red blue

	red=$(role red)
	blue=$(role blue)
	export HOME=$PWD
	install -D "$boot/root/red" symfs/opt/tenant
	decode "$run" --symfs symfs
	are "true_pid symbol" "$red red_work" 'symbol=.*_work' mode=user
	are symbol "" "true_pid=$blue" dso=/opt/tenant
	[ "$(count "true_pid=$blue" dso=/opt/tenant)" -gt 0 ]
	grep 'opt/tenant is not the file that ran' messages

	cache "$boot/root/blue"
	decode "$run" --symfs symfs
	are "symbol true_pid" "$(lines "blue_work $blue" "red_work $red")" \
		'symbol=.*_work' mode=user
}

# The code of both is the same, so the wrong file would decode without an error.
flow_needs_the_right_file()
{
	local followed=(mode=user 'instructions=[1-9][0-9]*' dso=/opt/tenant)

	export HOME=$PWD
	install -D "$boot/root/red" symfs/opt/tenant
	"$LAB/make-flow" etm --user-only "$boot/switches-containers.log" \
		"$boot/switches" etm
	"$TIDEMARK" script etm --symfs symfs --format csv >rows 2>messages
	grep 'opt/tenant is not the file that ran' messages
	are pid "$(role red)" "${followed[@]}"

	cache "$boot/root/blue"
	"$TIDEMARK" script etm --symfs symfs --format csv >rows 2>messages
	are pid "$(lines "$(role red)" "$(role blue)" | sort)" "${followed[@]}"
}

kernel_helpers()
{
	local run="switches-helpers $DENSE" pid cpu

	pid=$(role submitter)
	never_wrong "$run" --no-perf
	decode "$run"
	are "pid comm" "$pid iou-wrk-$pid" symbol=io_worker_handle_work
	for cpu in 0 1; do
		are comm "migration/$cpu" "true_tid=$(role migration$cpu)" \
			confidence=exact
		are "pid tid comm" "0 0 swapper" cpu=$cpu symbol=do_idle
	done
	[ "$(count comm=)" = 0 ]
	[ "$(totals thread samples tid=0)" = "$(count tid=0)" ]
}

cpu_hotplug()
{
	local run="markers-hotplug $DENSE" name

	score "$run"
	decode "$run"
	are cpu 1 'symbol=cpu_die|cpu_psci_cpu_die|psci_cpu_off|__cpu_disable'
	are "cpu confidence" "1 unknown" \
		'symbol=secondary_start_kernel|notify_cpu_starting'
	for name in unplugged replugged; do
		are "confidence tid comm" "exact $(role $name) $name" \
			"true_tid=$(role $name)" cpu=1 mode=user
	done
}

small_ring()
{
	local run="small-overflow $DENSE" name

	score "$run" --no-perf
	decode "$run"
	grep 'markers lost to a full ring' messages
	are "confidence pid tid" "unknown  " "true_tid=$(role missed)"
	for name in early late; do
		are "confidence tid" "exact $(role $name)" \
			"true_tid=$(role $name)" mode=user
	done
	# Idle time in the gap is not passed off as idle.
	are confidence "$(lines exact unknown)" symbol=do_idle
}

in_scratch()
{
	local dir input

	cd "$(mktemp -d -p "$results")" || return
	"$@"
}

check_identity()
{
	test_that "a reaped task that runs again" in_scratch reaped_task
	test_that "an exec outside the leader, and a reused tid" \
		in_scratch exec_outside_the_leader
	test_that "the same with context packets" in_scratch stale_context
	test_that "two containers, each with a pid 1" in_scratch pid_namespaces
	test_that "two files at one path" in_scratch files_at_one_path
	test_that "the same under ETM" in_scratch flow_needs_the_right_file
	test_that "kernel threads, io_uring and idle" in_scratch kernel_helpers
	test_that "a CPU goes offline and comes back" in_scratch cpu_hotplug
	test_that "a ring that is too small" in_scratch small_ring
}
