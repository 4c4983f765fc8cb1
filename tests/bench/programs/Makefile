# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes the profiler, which QEMU loads on the host.

include ../../../tools/libmadcore/program.mk

all: $(O)/bench-profiler.so

$(O)/bench-profiler.so: ../profiler/plugin.c ../profiler/qemu.h ../marks.h Makefile
	$(BUILD_PROGRAM) -Wno-unused-parameter -fPIC -shared
