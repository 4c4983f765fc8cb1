# SPDX-License-Identifier: GPL-2.0-only
#
# scripts/build-modules runs this in a tree of links to our files, with the
# distribution's drivers/infiniband/core, less its MAD layer, in stock/.
# MADCORE_PARTS lists what to build: "core", and folders with a Kbuild.

subdir-ccflags-y := -I$(src)/include
# Older kernels are written in C89.
ifneq ($(filter -std=gnu89,$(KBUILD_CFLAGS)),)
subdir-ccflags-y += -std=gnu11 -Wno-declaration-after-statement
endif

ifneq ($(filter core,$(MADCORE_PARTS)),)
# Learn what this kernel's ib_core is made of, and build nothing else of it.
include $(src)/stock/Makefile
stock-objects := $(filter-out mad.o smi.o agent.o mad_rmpp.o,$(ib_core-y))
obj-y :=
obj-m := ib_core.o

ccflags-y := -I$(src)

ib_core-y := $(addprefix stock/,$(stock-objects))
# tests/faults takes all code from init.o onwards for ours.
ib_core-y += init.o device.o selftest.o main_path.o

# Of the other files, main_path.c includes some, and the rest are objects of their own.
folders := inform netlink agent smi rmpp redirect path sa mad port tid lib
sources := $(patsubst $(src)/%,%,$(sort $(wildcard $(folders:%=$(src)/%/*.c))))
included := $(subst ",,$(filter "%.c",$(file <$(src)/main_path.c)))
ib_core-y += $(patsubst %.c,%.o,$(filter-out $(included),$(sources)))
ib_core-y += $(if $(filter kunit,$(MADCORE_PARTS)),kunit/exports.o)
endif

obj-m += $(addsuffix /,$(filter-out core,$(MADCORE_PARTS)))
