# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# KUnit runs the cases as their module loads, and reports in the kernel log.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

require "our ib_core loads" load_core
require "the software HCA loads" load_ours ib_madsim
dmesg --clear
require "the test module loads" load_ours madcore_kunit
dmesg --notime | tee /out/ktap | awk -f /madcore/tests/lib/ktap.awk >/tmp/results
relay_tap /tmp/results
finish
