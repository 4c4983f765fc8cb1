# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "make O=DIR" writes DIR/path-record-server.

include ../../tools/libmadcore/program.mk

SOURCES := $(wildcard *.[ch] ../service-records/common.[ch])

all: $(O)/path-record-server

$(O)/path-record-server: $(SOURCES) $(MADCORE_HEADERS) Makefile | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) -libumad
