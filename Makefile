# SPDX-License-Identifier: GPL-2.0-only
# The commands. Kbuild says what the modules are made of.

export KVER KDIR KSRC BUILD
export T TOPOLOGY NODES KERNEL STACK

.PHONY: modules demo shell test lint docs clean clean-cache help

modules:
	+@scripts/build-modules

demo:
	@scripts/demo

shell:
	@scripts/demo --shell

test:
	@tests/run $$T

lint:
	@scripts/lint

docs:
	@scripts/build-docs

clean:
	@. scripts/common.sh && rm -rf "$$BUILD"

clean-cache:
	@. scripts/common.sh && cd "$$CACHE" 2>/dev/null && rm -rf apt kernels root tools; true

clean clean-cache: SHELL := /bin/bash

help:
	@echo 'make [KVER=release] [KDIR=headers] [KSRC=source]  build build/<release>/*.ko'
	@echo 'make demo [TOPOLOGY=file] [NODES=n]               bring up a fabric in a guest'
	@echo 'make shell [TOPOLOGY=file] [NODES=n]              the same, then a prompt'
	@echo 'make test [T=suite]                               run the tests in guests'
	@echo 'make lint                                         run the linters'
	@echo 'make docs                                         write the manual to build/html'
	@echo 'make clean                                        remove build/'
	@echo 'make clean-cache                                  remove guest root and kernels'
