# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/fuzz-driver. It is linked with libFuzzer but not
# instrumented: its coverage is the kernel's.

CC := clang
CFLAGS ?= -O1 -g
include ../../../tools/libmadcore/program.mk

OBJECTS := $(patsubst %.c,$(O)/fuzz-driver-%.o,$(wildcard *.c))

all: $(O)/fuzz-driver

$(O)/fuzz-driver-%.o: %.c driver.h $(wildcard ../*.h) $(MADCORE_HEADERS) Makefile
	$(BUILD_PROGRAM) -c -Wno-unused-parameter $$(pkgconf --cflags libnl-genl-3.0 | sed 's/-I/-isystem /g')

# The guest has no libstdc++.
$(O)/fuzz-driver: $(OBJECTS)
	$(CC) -o $@ $^ $$($(CC) -print-file-name=libclang_rt.fuzzer-x86_64.a) -l:libstdc++.a -lm \
		$$(pkgconf --libs libnl-genl-3.0)
