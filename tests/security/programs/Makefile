# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/security-test.

include ../../lib/programs/program.mk

all: $(O)/security-test

$(O)/security-test: refusals.c $(TRAFFIC) $(TEST_LIB)/expect.c | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS)
