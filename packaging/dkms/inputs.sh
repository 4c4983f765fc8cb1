# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What a build for KVER is made from, and whether those parts belong together.
#
# Debian fixes a kernel without changing its release name, its upstream version or
# its CRCs. Only the versions of the packages tell whether a source has the fix.

SETTINGS=/etc/default/madcore

# package_version FIELD PACKAGE...: of the first that is on disk; empty if none is.
package_version() {
	local package

	for package in "${@:2}"; do
		dpkg-query -W -f "\${db:Status-Status} \${$1}\n" "$package" 2>/dev/null || true
	done | awk '$1 != "not-installed" && $1 != "config-files" && !found++ { print $2 }'
}

# Where the kernel is split, its modules' package is the one that has the stock ib_core.
image_version() {
	package_version Version "linux-modules-$KVER" "linux-image-$KVER" "linux-image-$KVER-unsigned"
}

# The source package of KVER, as NAME=VERSION for apt or as the file name of an RPM.
source_origin() {
	local name

	name=$(package_version source:Package "linux-headers-$KVER")
	if [[ -n $name && -n $(image_version) ]]; then
		echo "$name=$(package_version source:Version "linux-headers-$KVER")"
	else
		rpm -qf --qf '%{SOURCERPM}\n' "/lib/modules/$KVER/modules.order" 2>/dev/null |
			grep -m 1 '\.src\.rpm$' || true
	fi
}

has_fetched_source() {
	[[ -f $FETCHED_SOURCES/$KVER/origin && $(<"$FETCHED_SOURCES/$KVER/origin") == "$(source_origin)" ]]
}

# setting NAME: its value, if the administrator has set it. Fails if the file does not parse.
setting() (
	local text=

	set +eu
	[ ! -f $SETTINGS ] || text=$(sed '1s/^\xef\xbb\xbf//; s/\r$//' $SETTINGS)
	bash -n <<<"$text" || exit
	# shellcheck source=/dev/null
	. <(echo "$text") >/dev/null
	echo "${!1}"
)

kernel_source() {
	local chosen

	chosen=$(setting KSRC)
	echo "${chosen:-$(default_source "$KVER")}"
}

series_is_wanted() {
	local opt_in problem

	# source_fits names a syntax error, which is no reason to withdraw a tested series.
	opt_in=$(setting UNTESTED_KERNEL 2>/dev/null) || true
	problem=$(UNTESTED_KERNEL=$opt_in require_tested "$KVER" "$(series_of "$KVER")" 2>&1) ||
		refuse "$(sed -n 's/^error: //p' <<<"$problem")" \
		       "To try it all the same, set UNTESTED_KERNEL=yes in $SETTINGS."
}

headers_fit() {
	local problem image theirs

	[ -f "$HEADERS/Module.symvers" ] ||
		refuse "its headers are missing" "Install $(headers_package "$KVER")." || return
	problem=$(KVER=$KVER UNTESTED_KERNEL=yes "$TOP/scripts/build-modules" --check 2>&1) ||
		refuse "$(sed -n 's/^error: //p' <<<"$problem")" || return

	image=$(image_version)
	theirs=$(package_version Version "linux-headers-$KVER")
	[[ -z $image || -z $theirs || $image == "$theirs" ]] ||
		refuse "the kernel is $image, but its headers are $theirs" \
		       "Bring linux-image-$KVER and linux-headers-$KVER to one version."
}

source_fits() {
	local fetch="Run: madcore-modules fetch-source $KVER" chosen origin package found

	chosen=$(setting KSRC) || refuse "$SETTINGS has a syntax error" || return
	if [ -n "$chosen" ]; then
		[[ $chosen == /* && -e $chosen ]] ||
			refuse "there is no source at $chosen" "Set KSRC in $SETTINGS to a full path."
		return
	fi

	origin=$(source_origin)
	[ -n "$origin" ] ||
		refuse "it is not one of the distribution's kernels, so its source is not known" \
		       "Set KSRC in $SETTINGS, and run: madcore-modules sync" || return
	! has_fetched_source || return 0
	# Of Ubuntu's kernels, only the release's own has a package with its source.
	if [[ $origin == *.src.rpm || -d $FETCHED_SOURCES/$KVER ]] ||
	   { is_ubuntu && [[ $origin != linux=* ]]; }; then
		refuse "it needs the source package $origin" "$fetch"
		return
	fi

	package=$(source_package "$KVER")
	found=$(package_version source:Version "$package")
	[ -f "$(kernel_source)" ] || found=
	[ "$found" = "${origin#*=}" ] ||
		refuse "it needs $package ${origin#*=}, but that is ${found:-not installed}" \
		       "Run: apt-get install $package=${origin#*=}"
}

can_build() {
	headers_fit && source_fits
}

# checksum FILE...: of those that exist.
checksum() {
	{ cat /dev/null "$@" 2>/dev/null || true; } | sha256sum
}

# identity PART: a text that changes when PART does.
identity() {
	local files source

	case $1 in
	kernel)
		image_version
		checksum "/boot/vmlinuz-$KVER" "/lib/modules/$KVER/vmlinuz" ;;
	madcore)
		mapfile -t files < <(find "$TOP" -type f | sort)
		checksum "${files[@]}" ;;
	headers)
		package_version Version "linux-headers-$KVER"
		checksum "$HEADERS"/{.config,Module.symvers} ;;
	source)
		source=$(kernel_source)
		if [ -d "$source" ]; then
			checksum "$source"/{Makefile,drivers/infiniband/core/*.[ch]}
		else
			[ -n "$(setting KSRC)" ] || package_version Version "$(source_package "$KVER")"
			stat -L -c '%n %s %Y' "$source"
		fi ;;
	key)
		checksum "$(certificate)" ;;
	esac
}
