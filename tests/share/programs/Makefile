# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/share-test, its 32-bit twin, and the stand-in for libibverbs.

CFLAGS ?= -Og -g
include ../../lib/programs/program.mk

SOURCES := $(filter-out verbs.c,$(wildcard *.c *.h)) $(TRAFFIC) $(TEST_LIB)/harness.c

all: $(O)/share-test $(O)/share-test32 $(O)/share-verbs.so

$(O)/share-test: $(SOURCES) | libmadcore
	$(BUILD_PROGRAM) -pthread $(MADCORE_LIBS)

# The guest has no 32-bit libraries. The <asm/> headers of x86 serve both widths.
$(O)/share-test32: $(SOURCES) $(wildcard $(LIBMADCORE)/*.c) | libmadcore
	$(BUILD_PROGRAM) -pthread -m32 -static -idirafter /usr/include/x86_64-linux-gnu

$(O)/share-verbs.so: verbs.c Makefile | libmadcore
	$(BUILD_PROGRAM) -Wno-unused-parameter -fPIC -shared -libumad
