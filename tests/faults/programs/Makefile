# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/faults-user.

include ../../../tools/libmadcore/program.mk

SHARE := ../../share/programs

all: $(O)/faults-user

$(O)/faults-user: $(wildcard *.c *.h) $(SHARE)/traffic.c $(SHARE)/harness.h $(MADCORE_HEADERS) \
		  Makefile | libmadcore
	$(BUILD_PROGRAM) -I$(SHARE) -pthread $(MADCORE_LIBS)
