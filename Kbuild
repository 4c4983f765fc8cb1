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
ib_core-y += init.o
ib_core-y += $(addprefix inform/,exports.o filter.o history.o index.o keeper.o limits.o \
	plan.o port.o queue.o report.o request.o)
ib_core-y += $(addprefix control/,agents.o capture.o devices.o family.o figures.o message.o \
	redirects.o settings.o)
ib_core-y += $(addprefix agent/,device.o exports.o extensions.o loopback.o options.o qp.o \
	receive.o register.o replier.o reports.o resolver.o retry.o send.o transfer.o)
ib_core-y += $(addprefix smi/,local.o route.o)
ib_core-y += $(addprefix rmpp/,packet.o reassembly.o receiver.o sender.o)
ib_core-y += $(addprefix path/,selector.o tavor.o)
ib_core-y += $(addprefix redirect/,admin.o cache.o follow.o offer.o target.o)
ib_core-y += $(addprefix sa/,pacer.o sa.o)
ib_core-y += $(addprefix mad/,address.o counters.o debugfs.o delivery.o dispatch.o driver.o \
	figures.o issm.o label.o limits.o match.o owner.o poller.o port.o qp.o recovery.o \
	recv_buf.o recv_queue.o reply.o send_buf.o send_queue.o settings.o tap.o timers.o \
	trace.o transaction.o wheel.o workqueues.o)
ib_core-y += $(addprefix tid/,number.o table.o)
ib_core-y += $(if $(filter kunit,$(MADCORE_PARTS)),kunit/exports.o)
endif

obj-m += $(addsuffix /,$(filter-out core,$(MADCORE_PARTS)))
