# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What "make deb" and "make install DESTDIR=" write.

PACKAGES=(libmadcore-dev libmadcore0 madcore-dkms madcore-tools)
DEST="$WORK/dest dir"

make_here() {
	env -u MAKEFLAGS -u KSRC -u DESTDIR make -s -C "$TOP" "$@"
}

packages_have_the_modules_version() {
	local package version

	version=$(madcore_version)
	for package in "${PACKAGES[@]}"; do
		ls "$WORK/packages/${package}_${version}_"*.deb || return
	done
}

tools_have_the_report() {
	local deb=("$WORK"/packages/madcore-tools_*.deb)

	prints '^-rwxr-xr-x .* \./usr/sbin/madcore-report$' dpkg-deb --contents "${deb[0]}" &&
		prints '/man8/madcore-report\.8\.gz$' dpkg-deb --contents "${deb[0]}" &&
		prints infiniband-diags dpkg-deb --field "${deb[0]}" Recommends
}

packaged_files() {
	local package

	for package in "${PACKAGES[@]}"; do
		dpkg-deb --fsys-tarfile "$WORK/packages/${package}_"*.deb | tar -t
	done | sed '\|/$|d; \|/share/doc/|d; \|/share/lintian/|d; s/\.gz$//' | sort
}

# But for the two files that stand in for dpkg's database and triggers.
installs_what_the_packages_have() {
	mkdir -p "$DEST/usr/sbin" && touch "$DEST/usr/sbin/bystander" &&
		make_here install DESTDIR="$DEST" PREFIX=/usr \
			LIBDIR="/usr/lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)" &&
		diff <(packaged_files) <(cd "$DEST" && find . ! -type d |
			grep -vE '/(bystander|manifest|dpkg.cfg.d/madcore)$' | sort)
}

uninstalls_only_its_own() {
	make_here uninstall DESTDIR="$DEST" PREFIX=/usr &&
		diff <(printf '%s\n' . ./usr ./usr/sbin ./usr/sbin/bystander) <(cd "$DEST" && find .)
}

test_packages() {
	require "a clean root is unpacked" unpack_root
	vital "make deb" build_packages deb
	cp "$WORK"/packages/*madcore*_*.deb "$ROOT/debs" && rm -f "$ROOT"/debs/*-dbgsym_*
	check "there are four packages, of the modules' version" packages_have_the_modules_version
	check "madcore-tools has madcore-report and its page, and recommends the diagnostics" \
		tools_have_the_report
}

test_files() {
	require "the host has lintian" "$TOP/scripts/setup-host" lintian
	check "lintian finds no error" lintian --fail-on error "$WORK"/packages/*.changes
	check "make install DESTDIR= writes the files of the packages" installs_what_the_packages_have
	check "no installed file names DESTDIR" prints_times 0 . \
		find "$DEST" \( -lname '/*' -o -type f -exec grep -qIF -e "$WORK" -e /stage/ {} \; \) -print
	check "make uninstall with another PREFIX says what is wrong" \
		complains 'Give the DESTDIR and PREFIX' make_here uninstall DESTDIR="$DEST"
	check "make uninstall removes those files and no other" uninstalls_only_its_own
}
