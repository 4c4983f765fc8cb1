# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/path-query.

include ../../lib/programs/program.mk

SAMPLES := $(wildcard ../../../samples/distributed-sa/records.h \
	../../../samples/service-records/common.[ch])

all: $(O)/path-query $(O)/path-test

$(O)/path-query: query.c $(SAMPLES) $(MADCORE_HEADERS) Makefile | libmadcore
	$(BUILD_PROGRAM) -I../../../samples $(MADCORE_LIBS) -libumad

$(O)/path-test: redirection.c $(TRAFFIC) $(TEST_LIB)/harness.c | libmadcore
	$(BUILD_PROGRAM) -pthread $(MADCORE_LIBS)
