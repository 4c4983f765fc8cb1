# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The cases of kunit/.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

require "our ib_core loads" load_core
require "the software HCA loads" load_ours ib_madsim
# shellcheck disable=SC2119 # no module parameters
run_kunit
finish
