# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/security-test.

include ../../../tools/libmadcore/program.mk

SHARE := ../../share/programs

all: $(O)/security-test

$(O)/security-test: refusals.c $(SHARE)/traffic.c $(SHARE)/harness.h Makefile | libmadcore
	$(BUILD_PROGRAM) -I$(SHARE) $(MADCORE_LIBS)
