# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# PART=usage needs no kernel. PART=guest runs guest.sh, then reads the files that it wrote.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"
# shellcheck source=tests/madctl/helpers.sh
. "$TOP/tests/madctl/helpers.sh"

set -o pipefail
require "the host has the tools" "$TOP/scripts/setup-host" guest
if [ "$PART" = usage ]; then
	# shellcheck source=tests/madctl/usage.sh
	! wanted usage || . "$TOP/tests/madctl/usage.sh"
	done_testing
fi

relay_guest 6.12 "$OUT" bash /madcore/tests/madctl/guest.sh
# shellcheck source=tests/madctl/decode.sh
[ -n "${ONLY-}" ] || . "$TOP/tests/madctl/decode.sh"
done_testing
