# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What this host has for one kernel, KVER. Nothing here changes anything.
#
# A check that fails prints why: the reason on one line, then what to do.

# An unattended upgrade has no HOME, and make leaves its variables to its children.
export HOME=${HOME:-/root} LC_ALL=C
unset BUILD KDIR KSRC KVER UNTESTED_KERNEL MAKEFLAGS MAKELEVEL MFLAGS
shopt -s nullglob

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"
# shellcheck source=scripts/kernels.sh
. "$TOP/scripts/kernels.sh"
# shellcheck source=packaging/dkms/inputs.sh
. "$TOP/packaging/dkms/inputs.sh"
# shellcheck source=packaging/dkms/signing.sh
. "$TOP/packaging/dkms/signing.sh"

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
	# Our modules are NAME.module there, so that depmod sees only the stock ones.
	INSTALLED=/lib/modules/$KVER/madcore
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
	[ -d "$INSTALLED" ]
}

# An install or softdep line in modprobe.d can come before ours.
modprobe_asks_us() {
	local module

	for module in "${MODULES[@]}"; do
		[[ $(modprobe -S "$KVER" --show-depends "$module" 2>/dev/null) == */madcore/load-module\ "$module"* ]] ||
			refuse "modprobe would not try our $module" \
			       "Look for another install or softdep line for it in: modprobe --showconfig" ||
			return
	done
}

# A vendor's drivers need the vendor's ib_core.
no_other_stack() {
	local advice='Its drivers would not load on ours. Uninstall that stack, or madcore.'
	local module file name

	for module in "${MODULES[@]}"; do
		file=$(find "/lib/modules/$KVER/" -path "/lib/modules/$KVER/kernel" -prune \
			-o -name "$module.ko*" -print -quit)
		[ -z "$file" ] ||
			refuse "$module is already replaced, as by a vendor's OFED: $file" "$advice" ||
			return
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
