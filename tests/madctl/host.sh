# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# PART=usage needs no kernel. PART=guest runs guest.sh on KERNEL, then reads the files that
# it wrote; with ONLY=step,... it runs just those steps.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"
# shellcheck source=tests/madctl/helpers.sh
. "$TOP/tests/madctl/helpers.sh"

set -o pipefail
require "the host has the tools" "$TOP/scripts/setup-host" guest madctl
if [ "$PART" = usage ]; then
	# shellcheck source=tests/madctl/usage.sh
	. "$TOP/tests/madctl/usage.sh"
	done_testing
fi

PARTS="core umad sim tests/lib tests/madctl" require "the modules build" \
	"$TOP/scripts/build-for" "$KERNEL" -s
"$TOP/scripts/guest" "$KERNEL" "$OUT" ${ONLY:+"STEPS=$ONLY"} bash /madcore/tests/madctl/guest.sh \
	>"$OUT/guest.tap"
status=$?
relay_tap "$OUT/guest.tap"
check "the guest ends well, with a quiet kernel" test $status -eq 0
# shellcheck source=tests/madctl/decode.sh
[ -n "${ONLY-}" ] || . "$TOP/tests/madctl/decode.sh"
done_testing
