# SPDX-License-Identifier: GPL-2.0-only
# For test programs that exchange MADs over test_wire.ko.

TEST_LIB := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
include $(TEST_LIB)/../../../tools/libmadcore/program.mk

CPPFLAGS += -I$(TEST_LIB)
TRAFFIC := $(TEST_LIB)/traffic.c $(TEST_LIB)/harness.h $(MADCORE_HEADERS) Makefile
