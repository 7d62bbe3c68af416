# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# Fills a guest's root, STAGE, with programs and the libraries that they need
# from SYSROOT.

stage_libraries()
{
	local lib=usr/lib/$TRIPLET name

	for name in $(readelf -d "$1" 2>/dev/null |
		sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
		[ ! -e "$STAGE/$lib/$name" ] || continue
		[ -e "$SYSROOT/$lib/$name" ] ||
			die "$1 needs $name, which the sysroot lacks"
		cp -L "$SYSROOT/$lib/$name" "$STAGE/$lib/"
		stage_libraries "$STAGE/$lib/$name"
	done
}

# stage PATH GUEST_PATH: a file or a directory.
stage()
{
	local file

	cp -rL "$1" "$STAGE/$2"
	while read -r file; do
		stage_libraries "$file"
	done < <(find "$STAGE/$2" -type f -perm -u+x)
}

stage_base()
{
	local name

	mkdir -p "$STAGE"/{dev,etc,out,proc,root,sys,tmp} \
		"$STAGE"/usr/{bin,lib64,local/bin,"lib/$TRIPLET"}
	for name in bin lib lib64; do
		ln -s "usr/$name" "$STAGE/$name"
	done
	ln -s usr/bin "$STAGE/sbin"
	cp -L "$SYSROOT$LOADER" "$STAGE$LOADER"
	printf '%s\n' root:x:0:0::/root:/bin/sh \
		nobody:x:65534:65534::/:/bin/sh >"$STAGE/etc/passwd"

	stage "$GUEST_DIR/init" init
	stage "$SYSROOT/usr/bin/busybox" usr/bin/busybox
	stage "$SYSROOT/usr/bin/perf" usr/bin/perf
}

# stage_perf SUITE: it brings its own libraries and their loader.
stage_perf()
{
	local home=/opt/$1

	printf '%s\n' '#!/bin/sh' \
		"exec $home/loader --library-path $home/usr/lib/$TRIPLET $home/perf \"\$@\"" \
		>"$STAGE/usr/bin/perf-$1"
	chmod +x "$STAGE/usr/bin/perf-$1"
	local SYSROOT
	SYSROOT=$("$GUEST_DIR/fetch" perf "$ARCH_NAME" "$1")
	local STAGE=$STAGE$home
	mkdir -p "$STAGE/usr/lib/$TRIPLET"
	cp -L "$SYSROOT$LOADER" "$STAGE/loader"
	stage "$SYSROOT/usr/bin/perf" perf
}

pack_stage()
{
	chmod -R go+rX "$STAGE"
	(cd "$STAGE" && find . | cpio -o -H newc -R 0:0 --quiet)
}
