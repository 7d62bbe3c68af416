#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# What a guest runs for make check-kmod.

set -e
mkdir -p /dev/pts
mount -t devpts devpts /dev/pts
mount -t debugfs debugfs /sys/kernel/debug
insmod /tidemark.ko
PATH=$PATH:/selftests

status=0
for test in /selftests/*_test /record_test.sh; do
	"$test" || status=1
done
rmmod tidemark
exit $status
