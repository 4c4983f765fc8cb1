# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "make O=DIR" writes DIR/madcore-events.

include ../../tools/libmadcore/program.mk

all: $(O)/madcore-events

$(O)/madcore-events: events.c $(MADCORE_HEADERS) Makefile | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) -libumad
