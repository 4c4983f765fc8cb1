# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/faults-user.

include ../../lib/programs/program.mk

all: $(O)/faults-user

$(O)/faults-user: $(wildcard *.c *.h) $(TRAFFIC) $(TEST_LIB)/expect.c | libmadcore
	$(BUILD_PROGRAM) -pthread $(MADCORE_LIBS)
