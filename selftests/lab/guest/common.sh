# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# What the scripts of the lab's guests share. The log RECORDING-WORKLOAD belongs
# to the capture /out/RECORDING.

set -e

# The timer never fires. It holds the place of the trace unit: the kernel
# starts and stops it where it would start and stop that.
record()
{
	name=$1
	shift
	${CONFINED+/workload confined} tidemark record -o "/out/$name" --no-programs \
		--markers "${WAY-module}" -e cpu-clock/period=1000000000000/ \
		-e dummy "$@"
}

# For the plugin. current_task is the first member of pcpu_hot.
if [ "$(uname -m)" = x86_64 ]; then
	CURRENT_TASK=$(awk '$3 ~ /^(pcpu_hot|current_task)$/ { print $1; exit }' \
		/proc/kallsyms)
	export CURRENT_TASK
fi
