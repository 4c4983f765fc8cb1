# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/inform-legacy and DIR/inform-descriptor.

include ../../../tools/libmadcore/program.mk

all: $(O)/inform-legacy $(O)/inform-descriptor

$(O)/inform-legacy: legacy.c Makefile | libmadcore
	$(BUILD_PROGRAM) -Wno-unused-parameter -libumad

$(O)/inform-descriptor: descriptor.c $(MADCORE_HEADERS) Makefile | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) -libumad
