# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Runs the loads of /out/cases, and leaves what came of them in /out/results.

# shellcheck source=tests/lib/guest.sh
. /madcore/tests/lib/guest.sh

load_core && load_umad && load_ours ib_madsim && load_ours parity_sa || exit
sa-load </out/cases >/out/results
