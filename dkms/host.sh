# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What this host has for one kernel, KVER. Nothing here changes anything.
#
# A check that fails prints why: the reason on one line, then what to do.

# An unattended upgrade has no HOME, and make leaves its variables to its children.
export HOME=${HOME:-/root} LC_ALL=C
unset BUILD KDIR KSRC KVER MAKEFLAGS MAKELEVEL MFLAGS
shopt -s nullglob

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
# shellcheck source=dkms/inputs.sh
. "$TOP/dkms/inputs.sh"
# shellcheck source=dkms/signing.sh
. "$TOP/dkms/signing.sh"

MODULES=(ib_core ib_umad)
VERSION=$(sed -n 's/^PACKAGE_VERSION=//p' "$TOP/dkms.conf")

# refuse REASON [ADVICE...]
refuse() {
	printf '%s\n' "$@"
	return 1
}

# dkms_setting NAME DEFAULT
dkms_setting() (
	set +eu
	# shellcheck disable=SC2034 # the settings may use it
	kernelver=$KVER
	for file in /etc/dkms/framework.conf /etc/dkms/framework.conf.d/*.conf; do
		# shellcheck source=/dev/null
		[ ! -f "$file" ] || . "$file" >/dev/null
	done
	echo "${!1:-$2}"
)

choose_kernel() {
	KVER=$1
	HEADERS=/lib/modules/$KVER/build
	DKMS_TREE=$(dkms_setting dkms_tree /var/lib/dkms)
}

# A removed kernel may leave its folder behind, and headers make one too.
kernel_is_present() {
	[ -f "/lib/modules/$1/modules.order" ]
}

# built_module NAME: DKMS's copy, which it has stripped and signed.
built_module() {
	local files=("$DKMS_TREE/madcore/$VERSION/$KVER"/*/module/"$1".ko*)

	[ ${#files[@]} -gt 0 ] && echo "${files[0]}"
}

is_built() {
	built_module ib_core >/dev/null
}

is_installed() {
	compgen -G "$DKMS_TREE/madcore/kernel-$KVER-*" >/dev/null
}

modprobe_chooses_ours() {
	local module

	for module in "${MODULES[@]}"; do
		[[ $(modinfo -k "$KVER" -F version "$module" 2>/dev/null) == madcore-* ]] || return
	done
}

# A vendor's drivers need the vendor's ib_core, and DKMS would overwrite it with ours.
no_other_stack() {
	local advice='Its drivers would not load on ours. Uninstall that stack, or madcore.'
	local module file name

	for module in "${MODULES[@]}"; do
		while IFS= read -r file; do
			cmp -s "$file" "$(built_module "$module")" ||
				refuse "$module is already replaced, as by a vendor's OFED: $file" \
				       "$advice" || return
		done < <(find "/lib/modules/$KVER/" -path "/lib/modules/$KVER/kernel" -prune \
			-o -name "$module.ko*" -print)
	done

	# One that DKMS has yet to build for this kernel.
	for file in "$DKMS_TREE"/*/*/source/dkms.conf; do
		name=${file#"$DKMS_TREE"/}
		name=${name%/source/dkms.conf}
		[[ $name == madcore/* ]] ||
			! grep -qE '^[^#]*(MODULE_NAME.*\<ib_core\>|\<ib_core\.ko)' "$file" ||
			refuse "DKMS has a vendor's OFED that replaces ib_core: $name" "$advice" || return
	done
}
