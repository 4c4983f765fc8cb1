# SPDX-License-Identifier: GPL-2.0-only
# The commands. Kbuild says what the modules are made of.

export KVER KDIR KSRC UNTESTED_KERNEL BUILD DESTDIR
export T TOPOLOGY NODES KERNEL STACK HCA

.PHONY: modules install uninstall deb rpm demo shell test test-all bench fuzz soak coverage lint docs
.PHONY: clean clean-cache help

modules:
	+@scripts/build-modules

install uninstall:
	+@scripts/install $@

deb:
	@scripts/build-debs

rpm:
	@scripts/build-rpms

demo:
	@scripts/demo

shell:
	@scripts/demo --shell

test:
	@tests/run $$T

test-all:
	@tests/run $${T:---all}

bench fuzz soak coverage:
	@tests/$@/run

lint:
	@scripts/lint

docs:
	@scripts/build-docs

clean:
	@. scripts/common.sh && rm -rf "$$BUILD"

clean-cache:
	@. scripts/common.sh && cd "$$CACHE" 2>/dev/null && rm -rf apt kernels monitoring package root toolchains; true

clean clean-cache: SHELL := /bin/bash

help:
	@echo 'make [KVER=release] [KDIR=headers] [KSRC=source]  build build/<release>/*.ko'
	@echo 'make install [DESTDIR=dir], make uninstall        put madcore on this host, or take it off'
	@echo 'make deb, make rpm                                build the packages'
	@echo 'make demo [TOPOLOGY=file] [NODES=n] [HCA=madsim]  bring up a fabric in a guest'
	@echo '          [KERNEL=5.10|6.1|6.12|trixie|newest]    on another kernel than 6.12'
	@echo 'make shell [TOPOLOGY=file] [NODES=n] [HCA=madsim] the same, then a prompt'
	@echo 'make test [T=suite]                               run the tests in guests'
	@echo 'make test-all                                     also on the other kernels, layers and CPUs'
	@echo 'make bench                                        count instructions against the stock layer'
	@echo 'make fuzz, make soak                              the long runs that CI leaves out'
	@echo 'make coverage                                     line coverage of the kernel code'
	@echo 'make lint                                         run the linters'
	@echo 'make docs                                         write the manual to build/html'
	@echo 'make clean                                        remove build/'
	@echo 'make clean-cache                                  remove guest root and kernels'
