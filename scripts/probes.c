// SPDX-License-Identifier: GPL-2.0-only
/*
 * What differs between kernels, as code that compiles only on some. A version number would
 * not do: distributions backport. scripts/probe-kernel compiles each block by itself, and
 * include/madcore/compat.h acts on the answers.
 */
#include <linux/kernel.h>
#include <linux/types.h>

#define same(a, b)	_Static_assert(__builtin_types_compatible_p(a, b), "differs")
#define member(type, name)	typeof(((type *)0)->name)
#define exists(name)	extern typeof(name) *probed

/* Compiles everywhere, so that a broken compiler is not taken for an old kernel. */
#ifdef PROBE_COMPILER
#include <rdma/ib_mad.h>
exists(ib_post_send_mad);
#endif

/* The kernel at large */

#ifdef PROBE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#endif

#ifdef PROBE_LINUX_MINMAX_H
#include <linux/minmax.h>
#endif

#ifdef PROBE_BITMAP_FROM_ARR64
#include <linux/bitmap.h>
void probed(unsigned long *to, const u64 *from) { bitmap_from_arr64(to, from, 128); }
#endif

#ifdef PROBE_RB_FIND_ADD
#include <linux/rbtree.h>
exists(rb_find_add);
#endif

#ifdef PROBE_SYSTEM_DFL_WQ
#include <linux/workqueue.h>
exists(system_dfl_wq);
#endif

#ifdef PROBE_KTHREAD_COMPLETE_AND_EXIT
#include <linux/kthread.h>
exists(kthread_complete_and_exit);
#endif

#ifdef PROBE_HRTIMER_SETUP
#include <linux/hrtimer.h>
exists(hrtimer_setup);
#endif

#ifdef PROBE_PCI_MSI_CREATE_IRQ_DOMAIN
#include <linux/irqdomain.h>
#include <linux/msi.h>
exists(pci_msi_create_irq_domain);
#endif

#ifdef PROBE_VMALLOC_PGPROT
#include <linux/vmalloc.h>
same(typeof(&__vmalloc), void *(*)(unsigned long, gfp_t, pgprot_t));
#endif

#ifdef PROBE_STREAM_OPEN
#include <linux/fs.h>
exists(stream_open);
#endif

#ifdef PROBE_DEVNODE_CONST
#include <linux/device.h>
same(member(struct class, devnode), char *(*)(const struct device *, umode_t *));
#endif

#ifdef PROBE_GENL_INFO_DUMP
#include <net/genetlink.h>
exists(genl_info_dump);
#endif

#ifdef PROBE_GENL_REQ_ATTR_CHECK
#include <net/genetlink.h>
int probed(struct genl_info *info) { return GENL_REQ_ATTR_CHECK(info, 1); }
#endif

#ifdef PROBE_NL_SET_ERR_MSG_FMT
#include <linux/netlink.h>
exists(member(struct netlink_ext_ack, _msg_buf));
#endif

/* The RDMA core */

#ifdef PROBE_PORT_U32
#include <rdma/ib_verbs.h>
same(member(struct ib_event, element.port_num), u32);
#endif

#ifdef PROBE_MODIFY_MAD_WITHOUT_AGENT
#include <rdma/ib_mad.h>
same(typeof(&ib_modify_mad), int (*)(struct ib_mad_send_buf *, u32));
#endif

#ifdef PROBE_SA_PATH_COUNT_INT
#include <rdma/ib_sa.h>
same(typeof(&ib_sa_path_rec_get),
     int (*)(struct ib_sa_client *, struct ib_device *, u32, struct sa_path_rec *,
	     ib_sa_comp_mask, unsigned long, gfp_t,
	     void (*)(int, struct sa_path_rec *, int, void *), void *,
	     struct ib_sa_query **));
#endif

#ifdef PROBE_SA_PATH_COUNT_UNSIGNED
#include <rdma/ib_sa.h>
same(typeof(&ib_sa_path_rec_get),
     int (*)(struct ib_sa_client *, struct ib_device *, u32, struct sa_path_rec *,
	     ib_sa_comp_mask, unsigned long, gfp_t,
	     void (*)(int, struct sa_path_rec *, unsigned int, void *), void *,
	     struct ib_sa_query **));
#endif

#ifdef PROBE_SA_SERVICE_TABLE
#include <rdma/ib_sa.h>
exists(member(struct sa_service_rec, data_64));
#endif

#ifdef PROBE_CREATE_QP_IN_CORE
#include <rdma/ib_verbs.h>
exists(member(struct ib_device_ops, size_ib_qp));
#endif

#ifdef PROBE_CREATE_CQ_BUNDLE
#include <rdma/ib_verbs.h>
same(member(struct ib_device_ops, create_cq),
     int (*)(struct ib_cq *, const struct ib_cq_init_attr *, struct uverbs_attr_bundle *));
#endif

#ifdef PROBE_KERNEL_CAP_FLAGS
#include <rdma/ib_verbs.h>
exists(member(struct ib_device_attr, kernel_cap_flags));
#endif

#ifdef PROBE_IB_DMAH
#include <rdma/ib_verbs.h>
exists(member(struct ib_device_ops, alloc_dmah));
#endif

#ifdef PROBE_SMI_SUBDEVICE
#include <uapi/rdma/rdma_netlink.h>
int probed = RDMA_DEVICE_TYPE_SMI;
#endif

/* What the kernel's own MAD layer does, and so its clients expect */

#ifdef PROBE_STOCK_FLOW_CONTROL
#include "stock_mad_priv.h"
exists(member(struct ib_mad_agent_private, sol_fc_max));
#endif

#ifdef PROBE_STOCK_SEND_STATES
#include "stock_mad_priv.h"
exists(member(struct ib_mad_send_wr_private, state));
#endif
