# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Services that move or are busy. On the stock layer, this shows what happens there.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh
# shellcheck source=tests/redirect/helpers.sh
. /madcore/tests/redirect/helpers.sh
# shellcheck source=tests/redirect/tools.sh
. /madcore/tests/redirect/tools.sh
# shellcheck source=tests/redirect/scale.sh
. /madcore/tests/redirect/scale.sh

require "the $STACK ib_core loads" load_core
require "the $STACK ib_umad loads" load_umad
require "the software HCA loads" load_ours ib_madsim
require "the model loads" new_model

"test_tools_on_$STACK"
test_tools_on_either
if [ "$STACK" = madcore ]; then
	test_own_qp
	test_cache
fi
finish
