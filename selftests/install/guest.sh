#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# What a guest runs for check: the packaged command and DKMS's module.

set -ex
mount -t securityfs securityfs /sys/kernel/security
cd /tmp

/tidemark doctor | grep '^FAIL  module  *not loaded'
insmod /tidemark.ko
/tidemark doctor

/tidemark record -a -- sh -c 'timeout 2 yes >/dev/null; true'
/tidemark report tidemark.data --by thread,dso,symbol --format csv >before
grep ',yes,.*busybox' before
/tidemark pack tidemark.data
ls tidemark.data/binaries/*
/tidemark report tidemark.data --by thread,dso,symbol --format csv | cmp before -
