# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/interop-rmpp.

include ../../../tools/libmadcore/program.mk

BRIDGE := ../../../sim/bridge

all: $(O)/interop-rmpp

$(O)/interop-rmpp: $(wildcard *.c *.h) $(BRIDGE)/daemon/loss.c $(BRIDGE)/abi.h Makefile
	mkdir -p $(O)
	$(BUILD_PROGRAM) -I$(BRIDGE) -pthread
