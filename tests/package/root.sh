# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The Debian root, the kernel packages that go into it, and questions about its modules.
# R is the release that the questions are about, and SERIES its series.

DEBIAN=$CACHE/package/debian
ROOT=$WORK/root

in_root() {
	unshare --map-root-user --mount --net "$TOP/tests/package/enter" "$ROOT" "$@"
}

apt_get() {
	in_root apt-get -y --no-install-recommends -o APT::Sandbox::User=root -o Dpkg::Use-Pty=0 "$@"
}

about() {
	SERIES=$1
	R=$(<"$DEBIAN/$SERIES/release")
}

# initramfs_modules MODULE...: what it loads, beside what it needs for the root.
initramfs_modules() {
	printf '%s\n' virtio_pci 9pnet_virtio 9p "$@" >"$ROOT/etc/initramfs-tools/modules"
}

unpack_root() {
	mkdir -p "$ROOT"/{ccache,debs,dev,madcore,modules,out,programs} "$CACHE/package/ccache" &&
		tar -xf "$DEBIAN/root.tar" -C "$ROOT" --no-same-owner --anchored --exclude=./dev &&
		cp "$DEBIAN/6.1/source.deb" "$BUILD"/deb/*madcore*_*.deb "$ROOT/debs" &&
		rm -f "$ROOT"/debs/*-dbgsym_* &&
		cp "$TOP/tests/package/init" "$ROOT/init" || return
	printf '%s\n' MODULES=list COMPRESS=zstd COMPRESSLEVEL=1 RESUME=none \
		>"$ROOT/etc/initramfs-tools/conf.d/quick"
	initramfs_modules mlx5_ib
}

# pack NAME: $WORK/NAME becomes /debs/NAME.deb.
pack() {
	dpkg-deb -Znone --root-owner-group -b "$WORK/$1" "$ROOT/debs/$1.deb" >/dev/null &&
		rm -r "${WORK:?}/$1"
}

# fixed_source FIX DIR: the source, with a change that modinfo can see in ib_core.
fixed_source() {
	cp -r "$DEBIAN/$SERIES/source/linux" "$2" &&
		echo "MODULE_INFO(fix, \"$1\");" >>"$2/linux-source-$SERIES/drivers/infiniband/core/device.c"
}

# publish FIX [SED-SCRIPT]: /debs/{image,headers,source}.deb become Debian's packages with
# security fix number FIX. The release name and the upstream version stay as they
# are. SED-SCRIPT is for Module.symvers.
publish() {
	local part

	for part in image headers source; do
		cp -a "$DEBIAN/$SERIES/$part/tree" "$WORK/$part" &&
			sed -i -E "/^Version:/ s/\$/+fix$1/; s/(linux-image-[^ ]* \\(= [^)]*)/\\1+fix$1/g" \
				"$WORK/$part/DEBIAN/control" || return
	done
	sed -i -E "${2-}" "$WORK/headers/usr/src/linux-headers-$R/Module.symvers" &&
		fixed_source "$1" "$WORK/tree" &&
		tar -cJf "$WORK/source/usr/src/linux-source-$SERIES.tar.xz" -C "$WORK/tree" \
			"linux-source-$SERIES" &&
		rm -r "$WORK/tree" && pack image && pack headers && pack source
}

# dpkg_install NAME...: from /debs, in one run.
dpkg_install() {
	local files=("${@/#//debs/}")

	in_root dpkg -i "${files[@]/%/.deb}"
}

# chosen MODULE: the file that modprobe would load.
chosen() {
	in_root modinfo -k "$R" -n "$1"
}

# The initramfs has the very files that modprobe would load from the root.
initramfs_agrees() {
	local file

	rm -rf "$ROOT/tmp/initramfs"
	in_root unmkinitramfs "/boot/initrd.img-$R" /tmp/initramfs || return
	file=$(find "$ROOT/tmp/initramfs" -name 'ib_core.ko*')
	cmp <(xz -dcf "$file") <(xz -dcf "$ROOT$(chosen ib_core)")
}

has_madcore() {
	prints '^madcore' in_root modinfo -k "$R" -F version ib_core &&
		prints '^madcore' in_root modinfo -k "$R" -F version ib_umad && initramfs_agrees
}

has_fix() {
	has_madcore && prints "^$1\$" in_root modinfo -k "$R" -F fix ib_core
}

has_stock() {
	prints /kernel/drivers/ chosen ib_core && prints /kernel/drivers/ chosen ib_umad &&
		prints_times 0 /updates/ find "$ROOT/lib/modules/$R/" -name 'ib_*' && initramfs_agrees
}

is_not_built() {
	prints_times 0 ": (built|installed)" in_root dkms status -k "$R"
}

has_no_build() {
	has_stock && is_not_built
}

dpkg_is_content() {
	prints_times 0 . in_root dpkg --audit
}

# builds COUNT COMMAND...: COMMAND succeeds, and starts that many builds.
builds() {
	local output

	output=$("${@:2}" 2>&1) && echo "$output" &&
		prints_times "$1" '^madcore: Building' echo "$output" && return
	echo "$output"
	tail -n 15 "$ROOT/var/lib/madcore/$R/log"
	return 1
}
