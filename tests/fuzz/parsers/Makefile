# SPDX-License-Identifier: GPL-2.0-only
# "make O=DIR KDIR=headers TREE=probed" writes DIR/fuzz-TARGET, programs for the host.
#
# The product's files are compiled as they are, against the real kernel headers.
# The linker drops the functions that need a kernel, since nothing here calls them.

TOP := ../../..
COMMON := $(wildcard $(KDIR)/../*-common)
OBJECTS := $(O)/parsers

TARGETS := route rmpp notice path redirect
route := smi/route
rmpp := rmpp/packet rmpp/receiver rmpp/sender
notice := inform/filter inform/request
path := path/selector
redirect := redirect/class_port_info

INCLUDES := $(foreach dir,$(COMMON)/arch/x86/include $(KDIR)/arch/x86/include/generated \
	$(COMMON)/include $(KDIR)/include,-isystem $(dir) -isystem $(dir)/uapi) \
	-isystem $(KDIR)/include/generated/uapi -I$(TOP) -I$(TOP)/include -I$(TREE)/include
KERNEL := -nostdinc -std=gnu11 -funsigned-char -fno-strict-aliasing -fno-PIE -D__KERNEL__ -DMODULE \
	-D__NO_FORTIFY -D__DISABLE_EXPORTS -DKBUILD_MODNAME='"fuzz"' -DCC_USING_FENTRY \
	-include linux/kconfig.h -include $(CURDIR)/config.h -include linux/compiler_types.h
# The kernel's own code relies on what these two would report.
CHECKS := -fsanitize=fuzzer,address,undefined -fno-sanitize=alignment,object-size \
	-fno-sanitize-recover=all

all: $(TARGETS:%=$(O)/fuzz-%)

$(OBJECTS)/%.o: $(TOP)/%.c config.h Makefile
	mkdir -p $(@D)
	clang -c -O1 -g -MMD -MP -Wall -Werror -Wno-pointer-sign -Wno-gnu -ffunction-sections \
		$(KERNEL) $(INCLUDES) $(CHECKS) -o $@ $<

objects_of = $(patsubst %,$(OBJECTS)/%.o,$(addprefix tests/fuzz/parsers/,$1 support) $($1))

.SECONDARY:
.SECONDEXPANSION:
$(TARGETS:%=$(O)/fuzz-%): $(O)/fuzz-%: $$(call objects_of,$$*)
	clang -no-pie -Wl,--gc-sections,-z,start-stop-gc $(CHECKS) -o $@ $^

-include $(shell find $(OBJECTS) -name '*.d' 2>/dev/null)
