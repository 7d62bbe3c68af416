# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# The checks of the machines that guest/machine runs on.

# A ping-pong switches at a steady rate, so its share of exact samples has a
# floor. The forks have 15 to 30 switches, as the boot happens to schedule them,
# so their limit is on the instructions that each switch leaves in doubt.
FORKS=--max-doubt=2500

# sparse LOG OPTION...: at a period of 4,096.
sparse()
{
	"$LAB_DIR/score-sparse" "$boot/$1.log" "${@:2}"
}

# Dense samples find a wrong answer that sparse ones could miss.
# both LOG OPTION...: with options for the sparse ones.
both()
{
	score "$1 --tick 40" --no-perf
	sparse "$@" --captures 20 -- --tick 40
}

# has_samples_in DSO: and none of them lacks a name.
has_samples_in()
{
	"$TIDEMARK" report "$(capture switches-threads --tick 40)" --by symbol \
		--format csv 2>/dev/null | grep -F ",$1," |
		awk -F, '{ rows++; nameless += $3 == "" } END { exit !rows || nameless }'
}

check_tracers()
{
	test_that "a tracer of another function" \
		both switches-elsewhere --min-exact 98.5
	test_that "the function tracer in the switch" \
		both switches-traced --min-exact 85
	test_that "the same with new tasks" both switches-tracedforks $FORKS
	test_that "kprobes in the switch" both switches-probed --min-exact 75
	test_that "once they have left" both switches-threads --min-exact 98.5
}

# stamps_are_true LOG
stamps_are_true()
{
	"$LAB/stamp-error" "$boot/$1.log" "$boot/${1%-*}"/{kallsyms,markers}
}

# markers_alone LOG OPTION...
markers_alone()
{
	local dir

	dir=$(capture "$1" --tick 40)
	"$LAB_DIR/score-one-stamp" "$dir" "${@:2}"
}

# Markers from BPF have one stamp, so perf's records give the brackets.
# spe_without_module LOG OPTION...: with options for sparse samples.
spe_without_module()
{
	score "$1 --tick 40" --no-perf
	sparse "$@" --captures 20 --all-methods -- --tick 40
	# A ping-pong's runs are shorter than the error of their stamps.
	if [[ $1 != *-forks ]]; then
		markers_alone "$1"
		return
	fi
	markers_alone "$1" --min-clear 1
	echo "That has to fail without the markers:"
	misses_threshold markers_alone "$1" -- --ignore markers,switch-records
}

# check_bpf_log LOG OPTION...
check_bpf_log()
{
	test_that "$1, stamps" stamps_are_true "$1"
	[ "$unit" = pt ] || test_that "$1, SPE" spe_without_module "$@"
	test_that "$1, ${unit^^}" exact "$1"
	[ "$unit" = pt ] || test_that "$1, ETM without context IDs" \
		exact "$1 --no-context-ids"
}

check_bpf()
{
	check_bpf_log switches-threads --min-exact 84
	case ${words[2]} in
	bpf)
		check_bpf_log switches-forks $FORKS
		check_bpf_log command-forks $FORKS
		;;
	bpfslewed)
		check_bpf_log switches-reversal --min-exact 84
		check_bpf_log switches-forks $FORKS
		test_that "interrupts" "$LAB_DIR/score-handlers" \
			"${unit/etm/spe}" "$boot" --one-stamp
		;;
	bpfkpti) check_kpti ;;
	esac
}

check_kpti()
{
	test_that "the trampoline has names" has_samples_in '[kpti]'
	test_that "a module that came later has names" \
		has_samples_in '[tidemark_unit]'
}

check_machine()
{
	local unit=etm

	[[ $guest != x86_64-* ]] || unit=pt
	if [[ ${words[2]} = bpf* ]]; then
		check_bpf
		return
	elif [ "${words[2]}" = tracers ]; then
		check_tracers
		return
	elif [ $unit = etm ]; then
		test_that "SPE" both switches-threads --min-exact 98.5
	fi
	case ${words[2]} in
	vhe) test_that "SPE beside a KVM guest" both switches-vcpu --min-exact 98.5 ;;
	nvhe) test_that "SPE beside a KVM guest" both switches-vcpu --min-exact 50 ;;
	*) test_that "${unit^^}" exact switches-threads ;;
	esac
	case ${words[2]} in
	kpti) check_kpti ;;
	short) test_that "${unit^^}, forks" exact switches-forks ;;
	esac
}
