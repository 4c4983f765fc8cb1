# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "make O=DIR" writes DIR/madcore-redirector.

include ../../tools/libmadcore/program.mk

COMMON := $(wildcard ../service-records/common.[ch])

all: $(O)/madcore-redirector

$(O)/madcore-redirector: redirector.c $(COMMON) $(MADCORE_HEADERS) Makefile | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) -libumad
