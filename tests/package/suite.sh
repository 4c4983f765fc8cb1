# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# shellcheck disable=SC2034 # for the scripts that source this
# What differs between the roots. DEBIAN_SUITE is bookworm or trixie; the host's by default.

DEBIAN_SUITE=${DEBIAN_SUITE:-$(host_suite)}
DEBIAN=$CACHE/package/$DEBIAN_SUITE

# The root starts with the guest kernel FIRST, and SECOND comes later.
case $DEBIAN_SUITE in
bookworm)	FIRST=6.1 SECOND=6.12 INITRAMFS=initramfs-tools ;;
trixie)		FIRST=trixie SECOND=newest INITRAMFS=dracut ;;
*)		die "DEBIAN_SUITE must be bookworm or trixie, not '$DEBIAN_SUITE'" ;;
esac
