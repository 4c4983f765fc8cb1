# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The packages and "make install", in a Debian root with real dpkg, DKMS and
# initramfs-tools or dracut. It compiles in a chroot, and boots the root to see the result.
# STEPS lists the stages; each starts where the last one ended, and rpms can be the first.

set -o pipefail
# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

umask 022
mkdir -p "$CACHE/package"
WORK=$(mktemp -d -p "$CACHE/package")
trap 'rm -rf "$WORK"' EXIT

# shellcheck source=tests/package/suite.sh
. "$TOP/tests/package/suite.sh"
# shellcheck source=tests/package/files.sh
. "$TOP/tests/package/files.sh"
# shellcheck source=tests/package/root.sh
. "$TOP/tests/package/root.sh"
# shellcheck source=tests/package/boot.sh
. "$TOP/tests/package/boot.sh"
# shellcheck source=tests/package/stages.sh
. "$TOP/tests/package/stages.sh"
# shellcheck source=tests/package/others.sh
. "$TOP/tests/package/others.sh"

if [ "$DEBIAN_SUITE" = bookworm ]; then
	: "${STEPS:=packages,files,installation,security_fixes,new_kernel,withdrawal,fallback,secure_boot,ubuntu,removal,make_install}"
else
	: "${STEPS:=packages,installation,security_fixes,fallback,split_kernel,removal,rpms,rpm_host}"
fi

parts=()
[[ $STEPS == packages,installation ]] || parts=(--all)
require "the host has QEMU" "$TOP/scripts/setup-host" guest
require "a Debian root is in the cache" "$TOP/tests/package/setup-root" "${parts[@]}"
for stage in ${STEPS//,/ }; do
	start=$SECONDS
	"test_$stage"
	note "$stage took $((SECONDS - start)) s"
done
done_testing
