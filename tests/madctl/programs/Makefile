# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/madctl-*, and the examples of libmadcore's manual pages.

CFLAGS ?= -Og -g
include ../../lib/programs/program.mk

SHARED := $(TRAFFIC) $(TEST_LIB)/expect.c
LINK := $(addprefix ../../../tools/madctl/,args.c errors.c link.c ports.c text.c)

all: $(addprefix $(O)/madctl-,actor abi load stage trap)
all: $(O)/madcore_send_batch-example $(O)/madcore_subscribe-example

$(O)/madctl-actor: actor.c $(SHARED) | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS)

$(O)/madctl-abi: abi.c $(LINK) $(wildcard ../../../tools/madctl/*.h) $(SHARED) | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) $(shell pkg-config --cflags --libs libnl-genl-3.0 json-c)

$(O)/madctl-load $(O)/madctl-stage: $(O)/madctl-%: %.c tenant.c tenant.h $(SHARED) | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) -libumad

# As a reader would copy it from the page.
$(O)/%-example: $(LIBMADCORE)/man/%.3 $(MADCORE_HEADERS) Makefile | libmadcore
	sed '1,/^\.EX/d; /^\.EE/,$$d; s/\\-/-/g; s/\\e/\\/g' $< >$@.c
	$(BUILD_PROGRAM) $@.c $(MADCORE_LIBS) -libumad

$(O)/madctl-trap: trap.c Makefile
	$(BUILD_PROGRAM) -libumad
