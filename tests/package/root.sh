# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The Debian root, the kernel packages that go into it, and questions about its modules.
# R is the release that the questions are about, SERIES its series, and KERNEL_DEBS its folder.

ROOT=$WORK/root

in_root() {
	unshare --map-root-user --mount --net "$TOP/tests/package/enter" "$ROOT" "$@"
}

apt_get() {
	in_root apt-get -y --no-install-recommends -o APT::Sandbox::User=root -o Dpkg::Use-Pty=0 "$@"
}

about() {
	KERNEL_DEBS=$DEBIAN/$1
	R=$(<"$KERNEL_DEBS/release")
	SERIES=$(cut -d . -f 1,2 <<<"$R")
}

# initramfs_modules MODULE...: what it loads, beside what it needs for the root.
initramfs_modules() {
	printf '%s\n' virtio_pci 9pnet_virtio 9p "$@" >"$ROOT/etc/initramfs-tools/modules"
	[ "$INITRAMFS" != dracut ] ||
		echo "force_drivers+=' virtio_pci $* '" >"$ROOT/etc/dracut.conf.d/drivers.conf"
}

# remake_initramfs MODULE...
remake_initramfs() {
	initramfs_modules "$@" || return
	if [ "$INITRAMFS" = dracut ]; then
		in_root dracut --quiet --force "/boot/initrd.img-$R" "$R"
	else
		in_root update-initramfs -u -k "$R"
	fi
}

unpack_root() {
	mkdir -p "$ROOT"/{ccache,debs,dev,madcore,modules,out,programs} "$CACHE/package/ccache" &&
		tar -xf "$DEBIAN/root.tar" -C "$ROOT" --no-same-owner --anchored --exclude=./dev &&
		cp "$DEBIAN/$FIRST/source.deb" "$ROOT/debs" &&
		cp "$TOP/tests/package/init" "$ROOT/init" || return
	printf '%s\n' MODULES=list COMPRESS=zstd COMPRESSLEVEL=1 RESUME=none \
		>"$ROOT/etc/initramfs-tools/conf.d/quick"
	[ "$INITRAMFS" != dracut ] ||
		printf '%s\n' hostonly=no "compress='zstd -1'" do_strip=no early_microcode=no \
			"add_dracutmodules+=' virtfs '" \
			"omit_dracutmodules+=' systemd i18n terminfo kernel-modules-extra shutdown '" \
			>"$ROOT/etc/dracut.conf.d/quick.conf"
	initramfs_modules mlx5_ib
}

# build_packages deb|rpm: they end up in $WORK/packages.
build_packages() {
	rm -rf "$WORK/packages"
	if [ "$DEBIAN_SUITE" = "$(host_suite)" ]; then
		make_here "$1" BUILD="$WORK/build" && mv "$WORK/build/$1" "$WORK/packages"
	else
		in_root env HOME=/root make -s -C /madcore "$1" BUILD=/tmp/build &&
			mv "$ROOT/tmp/build/$1" "$WORK/packages"
	fi
}

# pack NAME: $WORK/NAME becomes /debs/NAME.deb.
pack() {
	dpkg-deb -Znone --root-owner-group -b "$WORK/$1" "$ROOT/debs/$1.deb" >/dev/null &&
		rm -r "${WORK:?}/$1"
}

# fixed_source FIX DIR: the source, with a change that modinfo can see in ib_core.
fixed_source() {
	cp -r "$KERNEL_DEBS/source/linux" "$2" &&
		echo "MODULE_INFO(fix, \"$1\");" >>"$2/linux-source-$SERIES/drivers/infiniband/core/device.c"
}

# Those of the kernel's packages that are not its source: newer kernels have more.
kernel_parts() {
	local file

	for file in "$KERNEL_DEBS"/*.deb; do
		[[ $file == */source.deb ]] || basename "$file" .deb
	done
}

# publish FIX [SED-SCRIPT]: /debs/{image,headers,source}.deb become Debian's packages with
# security fix number FIX. The release name and the upstream version stay as they
# are, and the stock ib_core is dated FIX seconds after 2001. SED-SCRIPT is for Module.symvers.
publish() {
	local part parts

	mapfile -t parts < <(kernel_parts && echo source)
	for part in "${parts[@]}"; do
		cp -a "$KERNEL_DEBS/$part/tree" "$WORK/$part" &&
			sed -i -E "/^Version:/ s/\$/+fix$1/
				   s/(linux-(image|base|binary|modules)-[^ ]* \\(= [^)]*)/\\1+fix$1/g" \
				"$WORK/$part/DEBIAN/control" &&
			find "$WORK/$part" -name 'ib_core.ko*' -exec touch -d "@100000000$1" {} + || return
	done
	sed -i -E "${2-}" "$WORK/headers/usr/src/linux-headers-$R/Module.symvers" &&
		fixed_source "$1" "$WORK/tree" &&
		tar -cJf "$WORK/source/usr/src/linux-source-$SERIES.tar.xz" -C "$WORK/tree" \
			"linux-source-$SERIES" &&
		rm -r "$WORK/tree" || return
	for part in "${parts[@]}"; do
		pack "$part" || return
	done
}

# dpkg_install NAME...: from /debs, in one run.
dpkg_install() {
	local files=("${@/#//debs/}")

	in_root dpkg -i "${files[@]/%/.deb}"
}

# stock_file MODULE: the file that modprobe falls back to, as the root sees it.
stock_file() {
	in_root modinfo -k "$R" -n "$1"
}

# ours FIELD MODULE: what modinfo says of the module that modprobe tries first.
ours() {
	cp "$ROOT/lib/modules/$R/madcore/$2.module" "$WORK/ours.ko" && modinfo -F "$1" "$WORK/ours.ko"
}

# image_agrees IMAGE: it has the very files that modprobe would load from the root.
image_agrees() {
	local unpacked=$ROOT/tmp/initramfs stock

	rm -rf "$unpacked"
	in_root unmkinitramfs "$1" /tmp/initramfs || return
	[ ! -d "$unpacked/main" ] || unpacked+=/main
	stock=$(find "$unpacked" -name 'ib_core.ko*')
	cmp <(xz -dcf "$stock") <(xz -dcf "$ROOT$(stock_file ib_core)") || return
	if [ -d "$ROOT/lib/modules/$R/madcore" ]; then
		diff -r {"$ROOT","$unpacked"}/usr/lib/modules/"$R"/madcore &&
			cmp {"$ROOT","$unpacked"}/usr/libexec/madcore/load-module
	else
		[ ! -d "$unpacked/usr/lib/modules/$R/madcore" ]
	fi
}

initramfs_agrees() {
	image_agrees "/boot/initrd.img-$R"
}

stock_is_in_place() {
	prints /kernel/drivers/ stock_file ib_core && prints /kernel/drivers/ stock_file ib_umad
}

has_madcore() {
	prints '^madcore' ours version ib_core && prints '^madcore' ours version ib_umad &&
		prints "^${R//+/.}: madcore" in_root madcore-modules status && stock_is_in_place &&
		initramfs_agrees
}

has_fix() {
	has_madcore && prints "^$1\$" ours fix ib_core
}

stock_has_fix() {
	prints "^100000000$1\$" stat -c %Y "$ROOT$(stock_file ib_core)"
}

has_stock() {
	stock_is_in_place && [ ! -e "$ROOT/lib/modules/$R/madcore" ] && initramfs_agrees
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
