# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/madctl. "make install" honours DESTDIR and the paths below.

O ?= ../../build/bin
PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
MANDIR ?= $(PREFIX)/share/man
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

VERSION := 0.1
UAPI := ../../include/uapi
LIBMADCORE := ../libmadcore
PACKAGES := libnl-genl-3.0 json-c libpcap ncursesw libibumad
REQUIRED = -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-D__SANE_USERSPACE_TYPES__ -DVERSION='"$(VERSION)"' -I$(UAPI) -I$(LIBMADCORE) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PACKAGES)))

# libmadcore's two calls are linked in, so that madctl runs from wherever it is put.
vpath %.c $(LIBMADCORE)
OBJECTS := $(patsubst %.c,$(O)/madctl-objects/%.o,$(wildcard *.c) events.c)

$(O)/madctl: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(PACKAGES))

$(O)/madctl-objects/%.o: %.c $(wildcard *.h $(LIBMADCORE)/*.h $(UAPI)/madcore/*.h) Makefile
	@$(PKG_CONFIG) --print-errors --exists $(PACKAGES)
	@mkdir -p $(@D)
	$(CC) $(REQUIRED) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

.PHONY: install
install: $(O)/madctl
	install -D -t $(DESTDIR)$(SBINDIR) $<
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man8 madctl.8
	install -D -m 644 completion.sh $(DESTDIR)$(COMPLETIONDIR)/madctl
