# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# "make O=DIR" writes DIR/libmadcore.so*. "make install" honours DESTDIR and the paths below.

O ?= ../../build/bin
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
MANDIR ?= $(PREFIX)/share/man
CFLAGS ?= -O2 -g

VERSION := 0.2
SONAME := libmadcore.so.0
LIBRARY := $(SONAME).2.0
UAPI := ../../include/uapi
REQUIRED := -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -I$(UAPI) -fPIC -shared \
	-Wl,-soname,$(SONAME) -Wl,--version-script,libmadcore.map -Wl,--no-undefined

$(O)/$(LIBRARY): $(wildcard *.c *.h $(UAPI)/madcore/*.h) ../../path/selector.c \
		 libmadcore.map Makefile
	mkdir -p $(O)
	$(CC) $(REQUIRED) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(wildcard *.c)
	ln -sf $(LIBRARY) $(O)/$(SONAME)
	ln -sf $(SONAME) $(O)/libmadcore.so

.PHONY: install
install: $(O)/$(LIBRARY)
	install -D -m 644 -t $(DESTDIR)$(LIBDIR) $<
	cp -P $(O)/$(SONAME) $(O)/libmadcore.so $(DESTDIR)$(LIBDIR)
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR) madcore.h
	install -D -m 644 -t $(DESTDIR)$(INCLUDEDIR)/madcore $(UAPI)/madcore/*.h
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man3 man/*.3
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man7 man/*.7
	ln -sf madcore_register.3 $(DESTDIR)$(MANDIR)/man3/madcore_unregister.3
	ln -sf madcore_send_batch.3 $(DESTDIR)$(MANDIR)/man3/madcore_recv_batch.3
	ln -sf madcore_subscribe.3 $(DESTDIR)$(MANDIR)/man3/madcore_read_events.3
	ln -sf madcore_path_choose.3 $(DESTDIR)$(MANDIR)/man3/madcore_path_allows.3
	ln -sf madcore_path_choose.3 $(DESTDIR)$(MANDIR)/man3/madcore_is_tavor.3
	install -d $(DESTDIR)$(LIBDIR)/pkgconfig
	sed 's|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|; s|@VERSION@|$(VERSION)|' \
		libmadcore.pc.in >$(DESTDIR)$(LIBDIR)/pkgconfig/libmadcore.pc
