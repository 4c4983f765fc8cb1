# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# An initramfs has its own copies of the modules, and loads them first.
#
# A mark in RECORD dates the last change of the modules, so that an update that
# failed or was interrupted is made up for by the next run.

outdate_initramfs() {
	touch "$RECORD/modules-changed"
}

# needs_update IMAGE: one that cannot be listed is taken to have the modules.
needs_update() {
	local files

	[[ -f $1 && ! $1 -nt $RECORD/modules-changed ]] || return
	files=$(lsinitramfs "$1" 2>/dev/null || lsinitrd "$1" 2>/dev/null) || return 0
	grep -qE '/ib_(core|umad)\.ko' <<<"$files"
}

# remake_initramfs IMAGE
remake_initramfs() {
	if command -v update-initramfs >/dev/null; then
		update-initramfs -u -k "$KVER"
	else
		dracut --force "$1" "$KVER"
	fi >&2
}

refresh_initramfs() {
	local image

	[ -f "$RECORD/modules-changed" ] || return 0
	for image in "/boot/initrd.img-$KVER" "/boot/initramfs-$KVER.img"; do
		needs_update "$image" || continue
		# update-initramfs also succeeds when it is set to do nothing, or /boot is read-only.
		if ! remake_initramfs "$image" || [ ! "$image" -nt "$RECORD/modules-changed" ]; then
			tell "$image could not be updated, and still has the earlier ib_core" \
			     "Make that initramfs again before you boot Linux $KVER."
			return 1
		fi
	done
	rm "$RECORD/modules-changed"
}
