# SPDX-License-Identifier: GPL-2.0-only
#
# scripts/build-modules runs this in a tree of links to our files, with the
# distribution's drivers/infiniband/core, less its MAD layer, in stock/.
# MADCORE_PARTS lists what to build: "core", and folders with a Kbuild.

subdir-ccflags-y := -I$(src)/include

ifneq ($(filter core,$(MADCORE_PARTS)),)
# Learn what this kernel's ib_core is made of, and build nothing else of it.
include $(src)/stock/Makefile
stock-objects := $(filter-out mad.o smi.o agent.o mad_rmpp.o,$(ib_core-y))
obj-y :=
obj-m := ib_core.o

ccflags-y := -I$(src)

ib_core-y := $(addprefix stock/,$(stock-objects))
ib_core-y += $(patsubst $(src)/%.c,%.o,$(sort $(wildcard \
	$(addsuffix /*.c,$(src) $(addprefix $(src)/,agent smi rmpp mad tid)))))
ib_core-y := $(filter-out %.mod.o,$(ib_core-y))
endif

obj-m += $(addsuffix /,$(filter-out core,$(MADCORE_PARTS)))
