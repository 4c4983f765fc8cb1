# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The model suites of KUnit, with more seeds than the kunit suite gives them.
# The run's kernel arguments choose them.

# A small window, so that queries have to wait for their turn.
require "the layer loads" eval 'load_core mad_max_sa_window=2 && load_ours ib_madsim'
run_kunit model_seed="$SEED" model_seeds="${SEEDS:-3}"
