# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes the clients for umad and rdma_cm, and the profiler for QEMU.

include ../../../tools/libmadcore/program.mk

all: $(O)/bench-umad $(O)/bench-job $(O)/bench-profiler.so

$(O)/bench-umad: umad.c $(MADCORE_HEADERS) Makefile | libmadcore
	$(BUILD_PROGRAM) $(MADCORE_LIBS) -libumad

$(O)/bench-job: job.c Makefile
	$(BUILD_PROGRAM) -pthread

$(O)/bench-profiler.so: ../profiler/plugin.c ../profiler/qemu.h ../marks.h Makefile
	$(BUILD_PROGRAM) -Wno-unused-parameter -fPIC -shared
