# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/path-query.

include ../../../tools/libmadcore/program.mk

SAMPLES := $(wildcard ../../../samples/distributed-sa/records.h \
	../../../samples/service-records/common.[ch])

all: $(O)/path-query

$(O)/path-query: query.c $(SAMPLES) $(MADCORE_HEADERS) Makefile | libmadcore
	$(BUILD_PROGRAM) -I../../../samples $(MADCORE_LIBS) -libumad
