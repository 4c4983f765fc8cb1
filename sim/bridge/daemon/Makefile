# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/madsim-bridge.

O ?= ../../../build/bin
CFLAGS ?= -O2 -g
REQUIRED := -std=gnu11 -D_GNU_SOURCE -pthread -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror

$(O)/madsim-bridge: $(wildcard *.c *.h) ../abi.h Makefile
	mkdir -p $(O)
	$(CC) $(REQUIRED) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^)
