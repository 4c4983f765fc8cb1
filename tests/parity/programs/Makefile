# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/sa-load.

include ../../lib/programs/program.mk

all: $(O)/sa-load

$(O)/sa-load: sa-load.c ../query.h Makefile
	$(BUILD_PROGRAM) -libumad
