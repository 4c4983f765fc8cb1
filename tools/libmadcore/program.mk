# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# For the Makefiles of samples and tests, whose programs run from $(O) beside the library.

LIBMADCORE := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
O ?= $(LIBMADCORE)/../../build/bin
CFLAGS ?= -O2 -g

MADCORE_HEADERS := $(LIBMADCORE)/madcore.h $(wildcard $(LIBMADCORE)/../../include/uapi/madcore/*.h)
MADCORE_LIBS := -L$(O) -lmadcore -Wl,-rpath,'$$ORIGIN'
BUILD_PROGRAM = $(CC) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror \
	-I$(LIBMADCORE) -I$(LIBMADCORE)/../../include/uapi $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) \
	-o $@ $(filter %.c,$^)

.DEFAULT_GOAL := all
.PHONY: all libmadcore
libmadcore:
	$(MAKE) -C $(LIBMADCORE) O=$(abspath $(O))
