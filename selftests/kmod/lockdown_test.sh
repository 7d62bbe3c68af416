#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# The loaded module as the kernel is locked down. For guests only, and last:
# there is no way back.

LOCKDOWN=/sys/kernel/security/lockdown

integrity_allows_a_whole_capture()
{
	echo integrity >"$LOCKDOWN" &&
		tidemark record --markers-only -o /tmp/locked sleep 3 &&
		[ -s /tmp/locked/kcore ] &&
		[ "$(dmesg | grep -c 'Lockdown: tidemark')" -le 1 ]
}

integrity_allows_bpf()
{
	/bpf_test.sh >/tmp/bpf || { cat /tmp/bpf; return 1; }
	! grep SKIP /tmp/bpf
}

integrity_refuses_an_unsigned_module()
{
	! insmod /tidemark.ko &&
		dmesg | grep 'Lockdown: insmod: unsigned module loading'
}

confidentiality_refuses_a_recording()
{
	echo confidentiality >"$LOCKDOWN" &&
		! tidemark record --markers-only -o /tmp/refused true &&
		[ ! -e /tmp/refused ] && ! true </dev/tidemark
}

confidentiality_hides_the_counts()
{
	tidemark status >/tmp/status && grep counter: /tmp/status &&
		! grep switches /tmp/status
}

mount -t securityfs securityfs /sys/kernel/security
echo "TAP version 13"
echo "1..5"
number=0 status=0
for name in integrity_allows_a_whole_capture integrity_allows_bpf \
	integrity_refuses_an_unsigned_module \
	confidentiality_refuses_a_recording confidentiality_hides_the_counts; do
	result=ok
	output=$("$name" 2>&1) || result="not ok" status=1
	echo "$output" | sed 's/^/# /'
	echo "$result $((number += 1)) $name"
done
exit $status
