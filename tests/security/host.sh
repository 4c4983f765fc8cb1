# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Only the host has a compiler for the policy, and only the guest loads it.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

# A newer compiler writes a version that the kernel does not know.
require "the policy compiles" secilc -c 33 -o "$OUT/policy" -f /dev/null \
	"$TOP/tests/security/policy.cil"
relay_guest debug "$OUT" APPEND=lsm=selinux bash /madcore/tests/security/guest.sh
done_testing
