# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The life of one host, in order: each stage starts where the last one ended.

VENDOR_CORE=updates/ib_core.ko
WRONG_CRC='s/^0x[0-9a-f]+(\tib_post_send_mad\t)/0x00000000\1/'

install_ours() {
	local files=("$ROOT"/debs/*madcore*.deb)

	apt_get install "${files[@]#"$ROOT"}"
}

# The kernel at Debian's own version, to go with Debian's own source package.
install_kernel() {
	local part

	for part in image headers; do
		cp -a "$KERNEL_DEBS/$part/tree" "$WORK/$part" && pack $part || return
	done
	dpkg_install image headers
}

# Only its place makes a module a vendor's.
make_vendor_package() {
	xz -dcf "$ROOT$(stock_file ib_core)" |
		install -D -m 644 /dev/stdin "$WORK/vendor/lib/modules/$R/$VENDOR_CORE" && mkdir "$WORK/vendor/DEBIAN" &&
		printf '%s\n' 'Package: vendor' 'Version: 1' 'Architecture: all' 'Maintainer: none' \
			'Description: none' >"$WORK/vendor/DEBIAN/control" && pack vendor
}

links_with_libmadcore() {
	printf '%s\n' '#include <madcore.h>' 'int main(void) { void *volatile f = madcore_query; return !f; }' \
		>"$ROOT/tmp/user.c" &&
		in_root sh -c 'pkgconf --cflags --libs libmadcore | xargs gcc -o /tmp/user /tmp/user.c' &&
		in_root /tmp/user
}

dkms_name() {
	basename "$ROOT"/usr/src/madcore-* | tr - /
}

dkms_keeps_off() {
	complains 'Run: madcore-modules sync' in_root dkms install "$(dkms_name)" -k "$R" &&
		stock_is_in_place && prints_times 0 /updates/ find "$ROOT/lib/modules/$R/" -name 'ib_*'
}

test_installation() {
	about "$FIRST"
	require "Debian's kernel and headers install" install_kernel
	vital "no source: the packages install, and say what is missing" \
		prints "keeps its stock modules: it needs linux-source-$SERIES .* not installed" install_ours
	check "no source: both modules are stock" has_no_build
	# Symptom: layer stock, and the kernel is "not madcore"
	check "no source: status gives the reason" \
		prints "^${R//+/.}: not madcore: it needs linux-source" in_root madcore-modules status
	check "a kernel that is not there is named" \
		complains "no kernel '6.1.0-none'" in_root madcore-modules sync 6.1.0-none
	check "a program builds with libmadcore-dev and runs" links_with_libmadcore

	require "a vendor's package is made" make_vendor_package
	check "a vendor's OFED: refused, with its file" \
		prints "already replaced.*$VENDOR_CORE" dpkg_install vendor source
	check "a vendor's OFED: nothing is built" is_not_built
	vital "with the vendor gone and the source there, it builds" builds 1 in_root dpkg --purge vendor
	check "modprobe and the initramfs have our modules" has_madcore
	check "DKMS knows of them" prints "^madcore/.*${R//+/.}.*: built$" in_root dkms status
	check "DKMS by hand does not install them, or move the stock ones" dkms_keeps_off
	check "with nothing changed, a trigger does and says nothing" \
		prints_times 0 . in_root sh -c 'madcore-modules sync --auto 2>&1'
	require "the software HCA builds" build_fabric
	boot bios installed
}

test_security_fixes() {
	require "a fix is published under the same release name" publish 1
	check "source first: nothing is built for the old kernel" builds 0 dpkg_install source
	check "source first: the old kernel keeps its build" has_fix ''
	check "then the kernel: one build" builds 1 apt_get install /debs/{image,headers}.deb
	check "then the kernel: ib_core has the fix" has_fix 1
	check "then the kernel: so has the stock one" stock_has_fix 1

	require "a second fix is published" publish 2
	check "kernel first: its own hooks remove the stale build" \
		prints 'Removing the stale build' in_root dpkg --no-triggers -i /debs/image.deb
	check "kernel first: both modules are stock" has_no_build
	check "kernel first: the stock ib_core is the new kernel's" stock_has_fix 2
	check "kernel first: the old headers are refused" \
		prints 'kernel is .*fix2, but its headers are .*fix1' in_root dpkg --triggers-only --pending
	check "kernel first: the old source is refused" \
		prints "needs linux-source-$SERIES .*fix2, but that is .*fix1" dpkg_install headers
	check "kernel first: DKMS by hand refuses it too" \
		complains 'Bad return status' in_root dkms install "$(dkms_name)" -k "$R"
	check "kernel first: both modules stay stock" has_no_build
	check "then the source: one build" builds 1 dpkg_install source
	check "then the source: ib_core has the fix" has_fix 2
	check "dpkg has finished every upgrade" dpkg_is_content
}

test_new_kernel() {
	about "$SECOND"
	require "a new kernel is published, with a CRC that differs" publish 1 "$WRONG_CRC"
	check "no headers: the kernel installs, and says what is missing" \
		prints "Install linux-headers-${R//+/.}" dpkg_install image
	check "a CRC that differs: the upgrade succeeds, and names the export" \
		prints 'ib_post_send_mad: the kernel has 0x00000000' dpkg_install headers source
	check "a CRC that differs: both modules are stock" has_no_build
	check "a CRC that differs: dpkg has finished" dpkg_is_content
	check "a failed build is not repeated at every trigger" builds 0 in_root madcore-modules sync --auto
	require "the kernel is published again, mended" publish 2
	check "all three packages at once: one build" builds 1 dpkg_install image headers source
	check "Linux 6.12 has our modules" has_fix 2
	check "the new kernel is purged" \
		in_root dpkg --purge "linux-"{image,headers}"-$R" linux-source-6.12
	check "nothing of ours is left for it" \
		prints_times 0 "${R//+/.}" find "$ROOT"/{var/lib/{dkms,madcore},lib/modules/,boot}
	about "$FIRST"
	check "the other kernel was left alone" has_fix 2
}

untested_series_keeps_stock() {
	complains 'is not supported' in_root madcore-modules sync "$R" && has_stock
}

wrong_source_is_refused() {
	fixed_source 1 "$ROOT/opt/wrong" &&
		sed -i 's/return -ENOMEM;/return -ENOSPC;/' "$ROOT"/opt/wrong/*/drivers/infiniband/core/cache.c &&
		with_line /etc/default/madcore "KSRC=/opt/wrong/linux-source-$SERIES" \
			complains 'does not compile to the kernel' in_root madcore-modules sync "$R" &&
		has_stock
}

# Debian's newest kernel: in five packages, and without CRCs.
test_split_kernel() {
	local parts list=("$ROOT"/usr/src/madcore-*/scripts/kernels.sh)

	about "$SECOND"
	mapfile -t parts < <(kernel_parts)
	require "the kernel is published" publish 1
	require "its series counts as untested" sed -i "/^TESTED_SERIES=/ s/ $SERIES / /" "${list[0]}"
	check "an untested series: it installs, and says that it keeps stock" \
		prints "Linux ${R//+/.} is not supported" dpkg_install "${parts[@]}" source
	check "an untested series: nothing is built" has_no_build
	printf '\xef\xbb\xbfUNTESTED_KERNEL=yes\r\n' >"$ROOT/etc/default/madcore"
	vital "opting in, from a Windows editor: one build" builds 1 in_root madcore-modules sync "$R"
	check "the split kernel has our modules" has_fix 1
	check "initramfs-tools would take both layers too" other_initramfs_agrees
	require "the software HCA builds" build_fabric
	boot bios installed

	require "a fix is published under the same release name" publish 2
	check "the upgrade builds once" builds 1 dpkg_install "${parts[@]}" source
	check "ib_core has the fix" has_fix 2
	check "so has the stock one" stock_has_fix 2
	check "opting out again withdraws them" \
		with_line /etc/default/madcore UNTESTED_KERNEL=no untested_series_keeps_stock
	check "no CRCs: a KSRC that differs from the kernel's code is refused" wrong_source_is_refused

	rm -r "$ROOT"/{etc/default/madcore,opt/wrong}
	parts=("${parts[@]/#/linux-}")
	check "the kernel is purged" in_root dpkg --purge "${parts[@]/%/-$R}" "linux-source-$SERIES"
	check "nothing of ours is left for it" \
		prints_times 0 "${R//+/.}" find "$ROOT"/{var/lib/{dkms,madcore},lib/modules/,boot}
	about "$FIRST"
	require "the software HCA builds" build_fabric
}

other_initramfs_agrees() {
	in_root mkinitramfs -o /tmp/other.img "$R" && image_agrees /tmp/other.img
}

vendor_comes_later() {
	make_vendor_package && prints 'already replaced' dpkg_install vendor &&
		[ ! -e "$ROOT/lib/modules/$R/madcore" ] && in_root dpkg --no-triggers --purge vendor &&
		in_root depmod "$R"
}

vendor_is_in_dkms() {
	mkdir -p "$ROOT/usr/src/ofed-1" &&
		printf '%s\n' PACKAGE_NAME=ofed PACKAGE_VERSION=1 'BUILT_MODULE_NAME[0]=ib_core' \
			'DEST_MODULE_LOCATION[0]=/updates' >"$ROOT/usr/src/ofed-1/dkms.conf" &&
		in_root dkms add ofed/1 &&
		complains "vendor's OFED that replaces ib_core: ofed/1" in_root madcore-modules sync &&
		in_root dkms remove ofed/1 --all
}

# with_line FILE LINE COMMAND...: with LINE added to the root's FILE for the while.
with_line() {
	local status=0

	echo "$2" >>"$ROOT$1"
	"${@:3}" || status=$?
	sed -i '$d' "$ROOT$1"
	return "$status"
}

forced_signatures_keep_stock() {
	complains 'signatures are enforced.*not enrolled' in_root madcore-modules sync && has_stock
}

test_withdrawal() {
	check "a vendor that comes later keeps its ib_core, and ours go" vendor_comes_later
	check "a vendor's OFED that DKMS has not built yet is refused" vendor_is_in_dkms
	check "a kernel built to enforce signatures keeps stock" \
		with_line "/boot/config-$R" CONFIG_MODULE_SIG_FORCE=y forced_signatures_keep_stock
	check "an administrator's own install line is named" \
		with_line /etc/modprobe.d/local.conf 'install ib_core /bin/true' \
		complains 'modprobe would not try our ib_core' in_root madcore-modules sync
	check "an initramfs that could not be updated is reported" \
		with_line /etc/initramfs-tools/update-initramfs.conf update_initramfs=no \
		complains 'could not be updated' in_root madcore-modules sync
	check "the kernel's hook, outside dpkg, builds nothing" \
		builds 0 in_root /etc/kernel/postinst.d/dkms-madcore "$R"
	check "and makes up for the initramfs" has_fix 2
	check "a KSRC that is not there is named" with_line /etc/default/madcore KSRC=/nowhere \
		prints 'keeps its build.*no source at /nowhere' in_root madcore-modules sync
	check "settings that do not parse are named" with_line /etc/default/madcore 'KSRC=(' \
		prints '/etc/default/madcore has a syntax error' in_root madcore-modules sync
	rm "$ROOT/etc/default/madcore"
}

use_enrolled_key() {
	printf '%s\n' mok_signing_key=/root/enrolled.key "mok_certificate=$ENROLLED.pem" \
		>"$ROOT/etc/dkms/framework.conf.d/key.conf" && builds 1 in_root madcore-modules sync
}

# with_file FILE SED-SCRIPT COMMAND...: with the root's FILE edited for the while.
with_file() {
	local status=0

	cp -p "$ROOT$1" "$WORK/original" && sed -i -E "$2" "$ROOT$1" &&
		! cmp -s "$ROOT$1" "$WORK/original" || return
	"${@:3}" || status=$?
	cp -p "$WORK/original" "$ROOT$1"
	return "$status"
}

# As if the kernel had changed what kmem_cache_alloc_bulk() returns.
test_fallback() {
	local source=("$ROOT"/usr/src/madcore-*/port/recv_buf.c)

	boot bios off madcore=off
	require "a layer that could serve no port is built" with_file "${source[0]#"$ROOT"}" \
		's/^\t\/\* It gives all or none.*/\tcount = 1;/' builds 1 in_root madcore-modules sync
	boot bios self-test
	require "the right one is built again" builds 1 in_root madcore-modules sync
}

test_secure_boot() {
	# An emulated CPU would take minutes to update it.
	require "the initramfs does without RDMA" remake_initramfs
	require "the software HCA is signed" sign_fabric
	boot secure not-enrolled
	vital "another key: the modules are built again" use_enrolled_key
	require "they are left for the guest to install" rm -r "$ROOT/lib/modules/$R/madcore"
	boot secure enrolled
	require "the initramfs has RDMA again" remake_initramfs mlx5_ib
}

nothing_is_left() {
	has_no_build && gives '' find "$ROOT"/{etc,usr,var/{cache,lib}} -name '*madcore*' -o -name 'madctl*'
}

reinstall_ours() {
	[ -x "$ROOT/usr/sbin/madcore-modules" ] || install_ours
}

test_removal() {
	require "madcore-dkms is installed again" reinstall_ours
	check "an upgrade of madcore-dkms builds anew" \
		builds 1 in_root sh -c 'dpkg -i /debs/madcore-dkms_*.deb'
	check "modprobe and the initramfs have our modules again" has_fix 2
	check "make install refuses to go over the packages" \
		complains 'not both' in_root env HOME=/root make -C /madcore install
	require "the packages are removed" apt_get remove "${PACKAGES[@]}"
	check "modprobe and the initramfs have the stock modules" has_no_build
	check "the hook that stays until the purge does no harm" \
		in_root /etc/kernel/postinst.d/dkms-madcore "$R"
	check "the packages are purged" in_root dpkg --purge madcore-dkms madcore-tools
	check "nothing of them is left" nothing_is_left
	boot bios removed
}

test_make_install() {
	local make=(in_root env HOME=/root make -C /madcore)

	require "there is a source tree of our own" fixed_source own "$ROOT/opt/source"
	vital "make install builds from KSRC" builds 1 "${make[@]}" install KSRC=/opt/source/linux-source-6.1
	check "modprobe and the initramfs have that build" has_fix own
	check "madctl runs from /usr/local" prints status in_root /usr/local/sbin/madctl --help
	check "madcore-dkms refuses to go over make install" complains 'make uninstall' \
		in_root sh -c 'dpkg -i /debs/madcore-dkms_*.deb'
	require "a third fix is published" publish 3
	check "a new kernel is not built for from the old KSRC" \
		prints 'kernel has changed, but /opt/source/linux-source-6.1 has not' dpkg_install image headers
	check "both modules are stock meanwhile" has_no_build
	rm "$ROOT/etc/default/madcore"
	check "without KSRC, Debian's source is noticed as it comes" builds 1 dpkg_install source
	check "ib_core has the third fix" has_fix 3
	check "make uninstall" "${make[@]}" uninstall
	check "stock is back, and nothing is left" nothing_is_left
}
