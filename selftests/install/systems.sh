# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2016
#
# The tests of check that pretend to be on another system. No apt runs in them.

# stand_in COMMAND SCRIPT
stand_in()
{
	printf '#!/bin/sh\n%s\n' "$2" >"system/$1"
	chmod +x "system/$1"
}

# pretend ID VERSION CODENAME: with no package installed.
pretend()
{
	rm -rf system
	mkdir system
	printf 'ID=%s\nVERSION_ID="%s"\nVERSION_CODENAME=%s\n' "$@" >system/os-release
	stand_in apt-get 'printf "%s\n" "$@" >>system/asked'
	stand_in dpkg-query false
	stand_in sudo 'exec "$@"'
	stand_in uname '[ "$1" = -r ] && echo 6.8.0-1-aws || echo aarch64'
	export TMK_OS_RELEASE=$PWD/system/os-release PATH=$PWD/system:$PATH
}

install_packages()
{
	"$TOP/selftests/install-packages" "$1" 2>system/said
}

perf_packages()
{
	grep ^linux- system/asked | xargs
}

debian_gets_its_perf()
{
	pretend debian 13 trixie
	install_packages check
	[ "$(perf_packages)" = linux-perf ]
}

ubuntu_gets_the_perf_of_its_kernel()
{
	pretend ubuntu 24.04 noble
	install_packages kernels
	[ "$(perf_packages)" = "linux-tools-common linux-tools-6.8.0-1-aws" ]
	grep -x libbpf-dev system/asked
	grep -x debian-archive-keyring system/asked
}

nothing_is_installed_twice()
{
	pretend ubuntu 24.04 noble
	stand_in dpkg-query 'echo install ok installed'
	install_packages check
	[ ! -e system/asked ]
}

old_ubuntu_is_told_of_libbpf()
{
	pretend ubuntu 22.04 jammy
	install_packages build
	grep 'libbpf is too old' system/said
	[ ! -e system/asked ]
}

other_systems_get_a_list()
{
	pretend amzn 2023 ''
	install_packages build
	grep -w libbpf-dev system/said
	[ ! -e system/asked ]
}

guests_on_ubuntu_come_from_a_named_debian_mirror()
{
	pretend ubuntu 24.04 noble
	stand_in apt-get 'echo noble main file:/ubuntu/'
	unset TMK_MIRROR TMK_SECURITY_MIRROR
	# shellcheck source=/dev/null
	. "$GUEST_DIR/apt.sh"
	(apt_sources bookworm) 2>system/said || true
	grep 'set TMK_MIRROR' system/said
	TMK_MIRROR=file:/debian apt_sources "$(host_suite)" >system/sources
	grep ' file:/debian bookworm main$' system/sources
}
