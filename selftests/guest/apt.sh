# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# An apt with its own sources and state. It reaches other suites and
# architectures without privilege, and keeps the machine's proxy settings.

KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# The newest Debian whose programs run with this machine's C library.
host_suite()
{
	local suite

	suite=$(sed -n 's/^VERSION_CODENAME=//p' "${TMK_OS_RELEASE:-/etc/os-release}")
	case $suite in
	bookworm | trixie) echo "$suite" ;;
	noble) echo bookworm ;;
	*) die "guests need a Debian 12 or 13, or Ubuntu 24.04 host" ;;
	esac
}

# host_mirror SUFFIX: where this machine gets its own suite + SUFFIX from.
# Other vendors name their suites after Debian's, so its own paths go first.
host_mirror()
{
	local suite

	suite=$(host_suite)
	# shellcheck disable=SC2016
	apt-get indextargets --no-release-info \
		--format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
		awk -v want="^($suite|(old)*stable)$1\$" '
			$1 !~ want || $2 != "main" { next }
			!any { any = $3 }
			!own && $3 ~ /\/\/[^\/]*\/debian(-security)?\/$/ { own = $3 }
			END { print own ? own : any }'
}

apt_sources()
{
	local suite=$1 deb="deb [signed-by=$KEYRING]" mirror security

	mirror=${TMK_MIRROR:-$(host_mirror '')}
	[ -n "$mirror" ] || die "apt names no Debian mirror: set TMK_MIRROR"
	security=${TMK_SECURITY_MIRROR:-$(host_mirror -security)}

	echo "$deb $mirror $suite main"
	# Those two have no updates, or none any more.
	[[ $suite != @(unstable|bullseye) ]] || return 0
	echo "$deb ${security:-${mirror%/}-security} $suite-security main"
	echo "$deb $mirror $suite-backports main"
}

apt_config()
{
	cat <<-EOT
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
		#clear APT::Architectures;
		APT::Architecture "$1";
		APT::Architectures { "$1"; };
		APT::Default-Release "";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::State "$APT_DIR";
		Dir::State::status "$APT_DIR/status";
		Dir::Cache "$APT_DIR";
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc::SourceList "$APT_DIR/sources.list";
		Dir::Etc::SourceParts "$APT_DIR/empty";
		Dir::Etc::Preferences "$APT_DIR/status";
		Dir::Etc::PreferencesParts "$APT_DIR/empty";
	EOT
}

# apt_open SUITE DEBIAN_ARCH: selects what the functions below work on.
apt_open()
{
	APT_DIR=$TMK_DEPS/apt/$1-$2
	mkdir -p "$APT_DIR"/{lists/partial,archives/partial,empty}
	: >"$APT_DIR/status"
	apt_sources "$1" >"$APT_DIR/sources.list"
	apt_config "$2" >"$APT_DIR/apt.conf"

	# Old indexes name packages that have left the archive.
	if [ -z "$(find "$APT_DIR" -maxdepth 1 -name fresh -mmin -60)" ]; then
		apt_get update --error-on=any
		touch "$APT_DIR/fresh"
	fi
}

apt_get()
{
	apt-get -c "$APT_DIR/apt.conf" -qq "$@" >&2
}

# apt_dependency PACKAGE PATTERN: its first dependency that matches.
apt_dependency()
{
	apt-cache -c "$APT_DIR/apt.conf" depends "$1" |
		awk -v want="$2" '/Depends:/ && $2 ~ want && !n++ { print $2 }
				  END { exit !n }' ||
		die "$1 depends on nothing like $2"
}

unpack_archives()
{
	local deb

	for deb in "$APT_DIR"/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$1" --keep-directory-symlink --no-same-owner
		rm "$deb"
	done
}

# apt_unpack DIR PACKAGE...
apt_unpack()
{
	apt_get clean
	(cd "$APT_DIR/archives" && apt_get download "${@:2}")
	unpack_archives "$1"
}

# apt_unpack_closure DIR PACKAGE...: with all that they depend on.
apt_unpack_closure()
{
	apt_get clean
	apt_get install --download-only "${@:2}"
	unpack_archives "$1"
}
