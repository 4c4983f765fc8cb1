# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/madctl-actor, DIR/madctl-abi and DIR/madctl-trap.

CFLAGS ?= -Og -g
include ../../lib/programs/program.mk

SHARED := $(TRAFFIC) $(TEST_LIB)/expect.c
LINK := $(addprefix ../../../tools/madctl/,args.c failure.c link.c ports.c text.c)

all: $(O)/madctl-actor $(O)/madctl-abi $(O)/madctl-trap

$(O)/madctl-actor: actor.c $(SHARED) | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS)

$(O)/madctl-abi: abi.c $(LINK) $(wildcard ../../../tools/madctl/*.h) $(SHARED) | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) $(shell pkg-config --cflags --libs libnl-genl-3.0 json-c)

$(O)/madctl-trap: trap.c Makefile
	$(BUILD_PROGRAM) -libumad
