# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The source package that KVER was built from, for a distribution that does not install it.

CORE=drivers/infiniband/core

# Each of these unpacks the source into the folder "linux", where it is run.

unpack_source_deb() {
	local trees

	apt-get source --only-source "$1" >&2 ||
		die "apt could not get the source package $1" \
		    "It needs dpkg-dev, and deb-src entries in its sources."
	trees=(*/Makefile)
	mv "${trees[0]%/*}" linux
}

unpack_source_rpm() {
	local name=$1 tarballs patch

	if [ -n "$given_package" ]; then
		cp "$given_package" "$name"
	else
		dnf download --source "${name%.src.rpm}" >&2 || true
	fi
	[ -f "$name" ] ||
		die "dnf could not get $name" "Download it, and run: madcore-modules fetch-source $KVER FILE"
	[ "$(rpm -qp --nosignature --qf '%{NAME}-%{VERSION}-%{RELEASE}.src.rpm' "$name")" = "$name" ] ||
		die "${given_package:-what dnf gave} is not $name, the source of Linux $KVER"
	# dnf checks signatures only of what it installs.
	[[ $(rpmkeys --checksig "$name") == *"signatures OK" ]] ||
		die "$name is not signed with a key that rpm trusts"

	rpm2cpio "$name" | cpio --quiet -i --no-absolute-filenames
	for patch in *.patch; do
		! grep -qE "^\+\+\+ [^ ]*/$CORE/" "$patch" ||
			die "$patch of $name changes the RDMA core" \
			    "Unpack it with rpmbuild -bp, and set KSRC in $SETTINGS to the result."
	done
	tarballs=(linux-*.tar.*)
	[ ${#tarballs[@]} -eq 1 ] || die "$name does not have one tarball of Linux"
	mkdir linux
	tar -xf "${tarballs[0]}" -C linux --no-same-owner --strip-components=1 --wildcards \
		--no-wildcards-match-slash '*/Makefile*' "*/$CORE"
}

# Keeps the few files that the build reads.
fetch_source() (
	local origin work

	origin=$(source_origin)
	[ -n "$origin" ] ||
		die "no package of this host has Linux $KVER, so its source is not known" \
		    "Set KSRC in $SETTINGS."
	[[ -z $given_package || $origin == *.src.rpm ]] || die "Linux $KVER is not from an RPM"

	mkdir -p "$FETCHED_SOURCES"
	work=$(mktemp -d -p "$FETCHED_SOURCES" .XXXXXX)
	trap 'rm -rf "$work"' EXIT
	cd "$work" || exit
	tell "Getting $origin"
	if [[ $origin == *.src.rpm ]]; then
		unpack_source_rpm "$origin"
	else
		unpack_source_deb "$origin"
	fi

	mkdir kept
	(cd linux && cp --parents Makefile* "$CORE"/Makefile "$CORE"/*.[ch] ../kept)
	echo "$origin" >kept/origin
	rm -rf "${FETCHED_SOURCES:?}/$KVER"
	mv kept "$FETCHED_SOURCES/$KVER"
)

# Debian may replace a kernel under its name.
drop_stale_source() {
	[ ! -d "$FETCHED_SOURCES/$KVER" ] || has_fetched_source || rm -r "${FETCHED_SOURCES:?}/$KVER"
}
