# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What needs more memory than the floods may have.

require "the $STACK layer and the tests load" load_layer
for_tests_in large run_kernel_test
