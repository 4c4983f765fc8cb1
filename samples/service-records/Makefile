# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "make O=DIR" writes DIR/service-record-server and DIR/service-record-client.

include ../../tools/libmadcore/program.mk

COMMON := common.c $(wildcard *.h) $(MADCORE_HEADERS) Makefile

all: $(O)/service-record-server $(O)/service-record-client

$(O)/service-record-server: server.c store.c $(COMMON) | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) -libumad

$(O)/service-record-client: client.c $(COMMON) | libmadcore
	$(BUILD_PROGRAM) -libumad
