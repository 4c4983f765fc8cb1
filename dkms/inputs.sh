# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What a build for KVER is made from, and whether those parts belong together.
#
# Debian fixes a kernel without changing its release name, its upstream version or
# its CRCs. Only the versions of the packages tell whether a source has the fix.

SETTINGS=/etc/default/madcore

# package_version FIELD PACKAGE...: of the one that is on disk; empty if none is.
package_version() {
	{ dpkg-query -W -f "\${db:Status-Status} \${$1}\n" "${@:2}" 2>/dev/null || true; } |
		awk '$1 != "not-installed" && $1 != "config-files" { print $2 }'
}

image_version() {
	package_version Version "linux-image-$KVER" "linux-image-$KVER-unsigned"
}

source_package() {
	[[ $KVER =~ ^[0-9]+\.[0-9]+ ]] && echo "linux-source-${BASH_REMATCH[0]}"
}

# KSRC, if the administrator has set it.
chosen_source() (
	set +eu
	# shellcheck source=/dev/null
	[ ! -f $SETTINGS ] || { bash -n $SETTINGS || exit; . $SETTINGS >/dev/null; }
	echo "$KSRC"
)

kernel_source() {
	local chosen

	chosen=$(chosen_source)
	echo "${chosen:-/usr/src/$(source_package).tar.xz}"
}

headers_fit() {
	local problem image theirs

	[ -f "$HEADERS/Module.symvers" ] ||
		refuse "its headers are missing" "Install linux-headers-$KVER." || return
	problem=$(KVER=$KVER "$TOP/scripts/build-modules" --check 2>&1) ||
		refuse "$(sed -n 's/^error: //p' <<<"$problem")" || return

	image=$(image_version)
	theirs=$(package_version Version "linux-headers-$KVER")
	[[ -z $image || -z $theirs || $image == "$theirs" ]] ||
		refuse "the kernel is $image, but its headers are $theirs" \
		       "Bring linux-image-$KVER and linux-headers-$KVER to one version."
}

source_fits() {
	local chosen wanted found

	chosen=$(chosen_source) || refuse "$SETTINGS has a syntax error" || return
	if [ -n "$chosen" ]; then
		[[ $chosen == /* && -e $chosen ]] ||
			refuse "there is no source at $chosen" "Set KSRC in $SETTINGS to a full path."
		return
	fi

	wanted=$(package_version source:Version "linux-headers-$KVER")
	[[ -n $wanted && -n $(image_version) ]] ||
		refuse "it is not one of Debian's kernels, so its source is not known" \
		       "Set KSRC in $SETTINGS, and run: madcore-modules sync" || return

	found=$(package_version source:Version "$(source_package)")
	[ -f "$(kernel_source)" ] || found=
	[ "$found" = "$wanted" ] ||
		refuse "it needs $(source_package) $wanted, but that is ${found:-not installed}" \
		       "Run: apt-get install $(source_package)=$wanted"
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
			[ -n "$(chosen_source)" ] || package_version Version "$(source_package)"
			stat -L -c '%n %s %Y' "$source"
		fi ;;
	key)
		checksum "$(certificate)" ;;
	esac
}
