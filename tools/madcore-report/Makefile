# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR" writes DIR/madcore-report. "make install" honours DESTDIR and the paths below.

O ?= ../../build/bin
PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
MANDIR ?= $(PREFIX)/share/man

$(O)/madcore-report: madcore-report
	install -D $< $@

.PHONY: install
install:
	install -D -t $(DESTDIR)$(SBINDIR) madcore-report
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man8 madcore-report.8
