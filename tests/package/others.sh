# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Stages for other distributions. A Debian root stands in for them: it has their tools
# and their names for things, but Debian's kernel.

RPMS=(libmadcore libmadcore-devel madcore-dkms madcore-tools)
SRPM=kernel-9.9-1.src.rpm

# tiny_package NAME VERSION: of the files in $WORK/NAME.
tiny_package() {
	mkdir -p "$WORK/$1/DEBIAN" &&
		printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: none' \
			'Description: none' >"$WORK/$1/DEBIAN/control" && pack "$1"
}

headers_field() {
	in_root dpkg-query -W -f "\${$1}" "linux-headers-$R"
}

make_ubuntu_source() {
	local name=linux-source-$SERIES.0

	mkdir -p "$WORK/$name/usr/src/$name" && fixed_source ubuntu "$WORK/tree" &&
		tar -cjf "$WORK/$name/usr/src/$name/$name.tar.bz2" -C "$WORK/tree" "linux-source-$SERIES" &&
		ln -s "$name/$name.tar.bz2" "$WORK/$name/usr/src" && rm -r "$WORK/tree" &&
		tiny_package "$name" "$(headers_field source:Version)"
}

# The kernel's headers now come from a source package that only apt-get source can fetch.
make_hwe_source() {
	local version tree=/srv/repo/linux-source-$SERIES

	version=$(headers_field source:Version) && mkdir -p "$ROOT/srv" &&
		fixed_source hwe "$ROOT/srv/repo" && mkdir "$ROOT$tree/debian" || return
	printf '%s\n' 'Source: linux-hwe' 'Maintainer: none <none@localhost>' '' 'Package: none' \
		'Architecture: all' >"$ROOT$tree/debian/control"
	printf '%s\n' "linux-hwe ($version) unstable; urgency=low" '' '  * None.' '' \
		' -- none <none@localhost>  Mon, 01 Jan 2001 00:00:00 +0000' >"$ROOT$tree/debian/changelog"
	in_root sh -c "cd /srv/repo && dpkg-source -b $tree && dpkg-scansources . >Sources" &&
		echo 'deb-src [trusted=yes] file:/srv/repo ./' >"$ROOT/etc/apt/sources.list" &&
		echo 'APT::Sandbox::User root;' >"$ROOT/etc/apt/apt.conf.d/sandbox" && apt_get update &&
		sed -i "/^Package: linux-headers-$R\$/,/^\$/ s/^Source: linux\$/&-hwe/" "$ROOT/var/lib/dpkg/status"
}

# Ubuntu 22.04 has DKMS 2.8 too. That of Debian 11 depends on a package that has gone.
use_old_dkms() {
	dpkg-deb --fsys-tarfile "$DEBIAN"/dkms_*.deb |
		tar -xO ./usr/sbin/dkms | install -m 755 /dev/stdin "$ROOT/usr/local/sbin/dkms"
}

test_ubuntu() {
	require "madcore-dkms is installed" reinstall_ours
	require "the root calls itself Ubuntu" sed -i 's/^ID=debian/ID=ubuntu/' "$ROOT/usr/lib/os-release"
	require "it has DKMS 2.8" use_old_dkms
	require "it has no build" in_root madcore-modules remove
	check "Ubuntu: the source package is named" \
		complains "apt-get install linux-source-$SERIES.0=" in_root madcore-modules sync
	require "such a package is made" make_ubuntu_source
	check "Ubuntu: its .tar.bz2 is built from" builds 1 dpkg_install "linux-source-$SERIES.0"
	check "Ubuntu: ib_core is of that source" has_fix ubuntu

	require "the kernel becomes an HWE one" make_hwe_source
	check "an HWE kernel: fetch-source is named" prints 'needs the source package linux-hwe=' \
		in_root madcore-modules sync
	check "an HWE kernel: fetch-source gets it, and builds" \
		builds 1 in_root madcore-modules fetch-source "$R"
	check "an HWE kernel: ib_core is of that source" has_fix hwe

	sed -i 's/^Source: linux-hwe$/Source: linux/' "$ROOT/var/lib/dpkg/status"
	sed -i 's/^ID=ubuntu/ID=debian/' "$ROOT/usr/lib/os-release"
	rm "$ROOT/usr/local/sbin/dkms"
	check "a fetched source that is no longer the kernel's gives way" \
		builds 1 in_root dpkg --purge "linux-source-$SERIES.0"
	check "ib_core is of Debian's source again" has_fix 2
}

four_rpms() {
	local name

	for name in "${RPMS[@]}"; do
		ls "$WORK/packages/$name-$(madcore_version)-"*.rpm || return
	done
}

test_rpms() {
	if [ ! -d "$ROOT" ]; then
		about "$FIRST"
		require "a clean root is unpacked" unpack_root
		require "Debian's kernel and headers install" install_kernel
	fi
	vital "make rpm" build_packages rpm
	check "there are four RPMs, of the modules' version" four_rpms
	require "the host has rpmlint" "$TOP/scripts/setup-host" rpmlint
	check "rpmlint has nothing to say" prints ' 0 errors, 0 warnings' \
		rpmlint --strict --config "$TOP/packaging/rpm/rpmlint.toml" "$WORK"/packages/*.rpm \
		"$TOP/packaging/rpm/madcore.spec"
}

as_root() {
	in_root env HOME=/root "$@"
}

# The kernel passes from dpkg to rpm, and its source RPM goes into a repository, unsigned.
make_kernel_rpm() {
	local top=/root/rpmbuild

	mkdir -p "$ROOT"/{$top/SOURCES,srv/rpm,etc/{rpm,yum.repos.d}} && fixed_source rpm "$WORK/tree" &&
		tar -cJf "$ROOT$top/SOURCES/linux-9.9.tar.xz" -C "$WORK/tree" "linux-source-$SERIES" &&
		rm -r "$WORK/tree" || return
	printf '%s\n' '%_dbpath /var/lib/rpm' '%_gpg_name vendor@localhost' \
		'%__transaction_unshare %{nil}' >"$ROOT/etc/rpm/macros.test"
	printf '%s\n' 'Name: kernel' 'Version: 9.9' 'Release: 1' 'Summary: none' 'License: none' \
		'Source0: linux-9.9.tar.xz' 'BuildArch: noarch' '%description' '%install' \
		"install -D {,%{buildroot}}/usr/lib/modules/$R/modules.order" \
		'%files' "/usr/lib/modules/$R/modules.order" >"$ROOT/tmp/kernel.spec"
	printf '%s\n' '[vendor-source]' name=vendor baseurl=file:///srv/rpm enabled=1 \
		>"$ROOT/etc/yum.repos.d/vendor.repo"
	mkdir -p "$ROOT/etc/dnf/vars" && echo 9 >"$ROOT/etc/dnf/vars/releasever" &&
		sed -i -E "/^Package: linux-(image|headers)-${R//+/.}\$/,/^\$/ d" "$ROOT/var/lib/dpkg/status" &&
		as_root rpmbuild -ba --define '_buildshell /bin/bash' /tmp/kernel.spec &&
		as_root rpm -i --nodeps $top/RPMS/noarch/kernel-9.9-1.noarch.rpm &&
		cp "$ROOT$top/SRPMS/$SRPM" "$ROOT/srv/rpm" && as_root createrepo_c /srv/rpm
}

sign_source_rpm() {
	as_root sh -c "gpg --batch --passphrase '' --quick-generate-key vendor@localhost rsa2048 &&
		gpg --armor --export >/tmp/key && rpmkeys --import /tmp/key && rpmsign --addsign /srv/rpm/$SRPM &&
		createrepo_c /srv/rpm && dnf clean all; status=\$?; gpgconf --kill all; exit \$status"
}

# rpm_do ARGUMENT...: on our RPMs, whose dependencies are dpkg's here.
rpm_do() {
	local files=("$ROOT"/rpms/*.rpm)

	as_root rpm --nodeps "$@" "${files[@]#"$ROOT"}"
}

kernel_install_hook_builds() {
	in_root madcore-modules remove &&
		builds 1 in_root /usr/lib/kernel/install.d/50-dkms-madcore.install add "$R" /boot/entry \
			"/boot/vmlinuz-$R"
}

test_rpm_host() {
	local name

	mkdir "$ROOT/rpms"
	for name in "${RPMS[@]}"; do
		cp "$WORK/packages/$name-$(madcore_version)-"*.rpm "$ROOT/rpms"
	done
	require "the kernel is an RPM's" make_kernel_rpm
	vital "the RPMs install, and name the command that gets the source" \
		prints "Run: madcore-modules fetch-source ${R//+/.}" rpm_do --install
	check "no source: both modules are stock" has_no_build
	check "madctl runs" prints status in_root madctl --help
	check "a source RPM without a signature is refused" \
		complains 'is not signed' in_root madcore-modules fetch-source "$R"
	check "another package's file is refused" complains "is not $SRPM" \
		in_root madcore-modules fetch-source "$R" "/rpms/$(cd "$ROOT/rpms" && echo madcore-dkms*)"
	require "the source RPM is signed" sign_source_rpm
	vital "fetch-source gets it with dnf, and builds" builds 1 in_root madcore-modules fetch-source "$R"
	check "modprobe and dracut's initramfs have that build" has_fix rpm
	check "fetch-source also takes a file" \
		prints 'gets madcore' in_root madcore-modules fetch-source "$R" "/srv/rpm/$SRPM"
	check "the hook of kernel-install builds" kernel_install_hook_builds
	check "an upgrade of the RPMs builds anew, from the source that was kept" \
		builds 1 rpm_do --upgrade --replacepkgs
	check "modprobe and the initramfs have our modules again" has_fix rpm
	require "the RPMs are removed" as_root rpm --erase --nodeps "${RPMS[@]}"
	check "stock is back, and nothing is left" nothing_is_left
}
