# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# The tables of guests, and what fetch, build and run share.
#
#   TMK_DEPS    downloads (default build/deps); several trees may share it
#   TMK_GUESTS  what is built for guests (default build/guest)

set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

GUEST_DIR=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
TOP=$(realpath "$GUEST_DIR/../..")
TMK_DEPS=$(realpath -m "${TMK_DEPS:-$TOP/build/deps}")
TMK_GUESTS=$(realpath -m "${TMK_GUESTS:-$TOP/build/guest}")
export TMK_DEPS TMK_GUESTS

die()
{
	echo "${0##*/}: $*" >&2
	exit 1
}

# Prints the head comment of the running script.
usage()
{
	sed -n '4,/^$/s/^# \?//p' "$0" >&2
	exit 2
}

# need COMMAND PACKAGE
need()
{
	command -v "$1" >/dev/null || die "$1 is missing: install $2"
}

# lock FILE: held until the calling shell or subshell ends.
lock()
{
	mkdir -p "$(dirname "$1")"
	exec 9>"$1"
	flock 9
}

select_arch()
{
	ARCH_NAME=$1
	case $1 in
	arm64)
		DEB_ARCH=arm64 KERNEL_ARCH=arm64 CPU_NAME=aarch64
		LOADER=/lib/ld-linux-aarch64.so.1
		;;
	x86_64)
		DEB_ARCH=amd64 KERNEL_ARCH=x86 CPU_NAME=x86_64
		LOADER=/lib64/ld-linux-x86-64.so.2
		;;
	*) die "unknown architecture '$1': use arm64 or x86_64" ;;
	esac
	TRIPLET=$CPU_NAME-linux-gnu
}

# FLAVOUR completes the metapackages linux-image-* and linux-headers-*. Without
# KERNEL_CC, the compiler is fetched with the kernel.
select_series()
{
	LLVM=''
	case $1 in
	5.10) SUITE=bullseye FLAVOUR=$DEB_ARCH KERNEL_CC=gcc-12 ;;
	6.1) SUITE=bookworm FLAVOUR=$DEB_ARCH KERNEL_CC=gcc-12 ;;
	6.12) SUITE=bookworm FLAVOUR=6.12-$DEB_ARCH KERNEL_CC=gcc-12 ;;
	6.12-rt) SUITE=bookworm FLAVOUR=6.12-rt-$DEB_ARCH KERNEL_CC=gcc-12 ;;
	6.12-16k) SUITE=bookworm FLAVOUR=6.12-$DEB_ARCH-16k KERNEL_CC=gcc-12 ;;
	7.2) SUITE=unstable FLAVOUR=$DEB_ARCH KERNEL_CC='' ;;
	debug | 64k) KERNEL_CC=gcc-12 ;;
	clang) KERNEL_CC=clang LLVM=-19 ;;
	*) die "unknown series '$1': see selftests/guest/common.sh" ;;
	esac
}

# is_small_kernel ARCH SERIES: whether small-kernel builds it.
is_small_kernel()
{
	[[ $1-$2 = @(x86_64-debug|x86_64-clang|arm64-64k) ]]
}
