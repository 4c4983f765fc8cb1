/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Every difference between the supported kernels. The HAVE_ names come from
 * scripts/probes.c. Our code uses the newest kernel's names, and older ones get them here.
 *
 * agent/exports.c includes this, so another header here can change the exports' CRCs.
 */
#ifndef MADCORE_COMPAT_H
#define MADCORE_COMPAT_H

#include <linux/bitmap.h>
#include <linux/mm.h>		/* had kvmalloc() */
#include <linux/rbtree.h>
#include <linux/slab.h>
#include <madcore/probed.h>

/* The kernel at large */

#ifdef HAVE_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifdef HAVE_LINUX_MINMAX_H
#include <linux/minmax.h>
#endif

/* Inlines all that a function calls, except what is noinline or in another object. */
#ifndef __flatten
#define __flatten __attribute__((flatten))
#endif

#ifndef ARCH_DMA_MINALIGN
#define ARCH_DMA_MINALIGN __alignof__(unsigned long long)
#endif

#ifndef HAVE_BITMAP_FROM_ARR64
static inline void bitmap_from_arr64(unsigned long *bitmap, const u64 *words, unsigned int bits)
{
	unsigned int bit;

	bitmap_zero(bitmap, bits);
	for (bit = 0; bit < bits; bit++)
		if (words[bit / 64] & BIT_ULL(bit % 64))
			__set_bit(bit, bitmap);
}
#endif

#ifndef HAVE_RB_FIND_ADD
/* The link from which @node would hang, or that to its equal; and the node that has it. */
static inline struct rb_node **
compat_rb_place(struct rb_node *node, struct rb_root *tree, struct rb_node **above,
		int (*compare)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **place;
	int order;

	for (place = &tree->rb_node; *place && (order = compare(node, *place));
	     place = order < 0 ? &(*above)->rb_left : &(*above)->rb_right)
		*above = *place;
	return place;
}

static inline struct rb_node *rb_find_add(struct rb_node *node, struct rb_root *tree,
					  int (*compare)(struct rb_node *, const struct rb_node *))
{
	struct rb_node *above = NULL, **place = compat_rb_place(node, tree, &above, compare);

	if (*place)
		return *place;
	rb_link_node(node, above, place);
	rb_insert_color(node, tree);
	return NULL;
}
#endif

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef HAVE_KTHREAD_COMPLETE_AND_EXIT
#define kthread_complete_and_exit complete_and_exit
#endif

#ifndef HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, expire, clock, mode) \
	({ hrtimer_init(timer, clock, mode); (timer)->function = (expire); })
#endif

#ifdef HAVE_VMALLOC_PGPROT
#define compat_vmalloc(size, gfp) __vmalloc(size, gfp, PAGE_KERNEL)
#else
#define compat_vmalloc(size, gfp) __vmalloc(size, gfp)
#endif

/* set_active_memcg() for a task. On some kernels a module cannot use that. */
#ifdef CONFIG_MEMCG
#define compat_set_active_memcg(memcg) \
	({ struct mem_cgroup *__old = current->active_memcg; \
	   current->active_memcg = (memcg); __old; })
#else
#define compat_set_active_memcg(memcg) ({ (memcg); })
#endif

#ifndef HAVE_STREAM_OPEN
#define stream_open nonseekable_open
#endif

/* The qualifier of the device that a class's devnode callback is given. */
#ifdef HAVE_DEVNODE_CONST
#define compat_devnode_const const
#else
#define compat_devnode_const
#endif

/* The attributes of the request for a generic netlink dump. */
#ifdef HAVE_GENL_INFO_DUMP
#define compat_genl_dump_attrs(cb) (genl_info_dump(cb)->attrs)
#else
#define compat_genl_dump_attrs(cb) (genl_dumpit_info(cb)->attrs)
#endif

#ifndef HAVE_GENL_REQ_ATTR_CHECK
#define GENL_REQ_ATTR_CHECK(info, type) \
	(!(info)->attrs[type] && ({ GENL_SET_ERR_MSG(info, #type " is missing"); true; }))
#endif

/* Sets an extended acknowledgment's message from a pointer to constant text. */
#ifdef HAVE_NL_SET_ERR_MSG_FMT
#define compat_nl_set_err_text(extack, text) NL_SET_ERR_MSG_FMT(extack, "%s", text)
#else
#define compat_nl_set_err_text(extack, text) ((extack)->_msg = (text))
#endif

/* The RDMA core */

/* A port's number. Not a typedef, whose name would be part of an export's CRC. */
#ifdef HAVE_PORT_U32
#define compat_port_t u32
#else
#define compat_port_t u8
#endif

/* Whether ib_modify_mad() and an exported ib_cancel_mad() also take the agent. */
#ifdef HAVE_MODIFY_MAD_WITHOUT_AGENT
#define COMPAT_MODIFY_MAD_TAKES_AGENT 0
#else
#define COMPAT_MODIFY_MAD_TAKES_AGENT 1
#include <rdma/ib_mad.h>

static inline int compat_modify_mad(struct ib_mad_send_buf *buf, u32 timeout_ms)
{
	return buf ? ib_modify_mad(buf->mad_agent, buf, timeout_ms) : -EINVAL;
}

#define ib_modify_mad(buf, timeout_ms) compat_modify_mad(buf, timeout_ms)
#define ib_cancel_mad(buf) ((void)compat_modify_mad(buf, 0))
#endif

/* The parameter of a PathRecord query's callback that counts its records, with its comma. */
#if defined(HAVE_SA_PATH_COUNT_UNSIGNED)
#define COMPAT_SA_PATH_COUNT unsigned int count,
#elif defined(HAVE_SA_PATH_COUNT_INT)
#define COMPAT_SA_PATH_COUNT int count,
#else
#define COMPAT_SA_PATH_COUNT
#endif

/* Whether the kernel's SA client can fetch a table of ServiceRecords. */
#define COMPAT_SA_HAS_SERVICE_TABLE __is_defined(HAVE_SA_SERVICE_TABLE)

/* For the simulated adapters */

/* Each PCI device has an MSI domain of its own, and a host bridge only their parent. */
#define COMPAT_PCI_MSI_NEEDS_PARENT (!__is_defined(HAVE_PCI_MSI_CREATE_IRQ_DOMAIN))

#define COMPAT_CORE_ALLOCATES_QP __is_defined(HAVE_CREATE_QP_IN_CORE)

/* The structure that the last argument of create_cq points to. */
#ifdef HAVE_CREATE_CQ_BUNDLE
#define compat_create_cq_user uverbs_attr_bundle
#else
#define compat_create_cq_user ib_udata
#endif

/* The parameter of reg_user_mr before the last, with its comma. */
#ifdef HAVE_IB_DMAH
#define COMPAT_REG_MR_DMAH struct ib_dmah *dmah,
#else
#define COMPAT_REG_MR_DMAH
#endif

#ifdef HAVE_KERNEL_CAP_FLAGS
#define compat_offer_local_dma_lkey(attr) ((attr)->kernel_cap_flags |= IBK_LOCAL_DMA_LKEY)
#else
#define compat_offer_local_dma_lkey(attr) ((attr)->device_cap_flags |= IB_DEVICE_LOCAL_DMA_LKEY)
#endif

/* What this kernel's stock layer does. Its clients rely on it, and the tests run on it too. */

/* It can do without QP1. */
#define COMPAT_STOCK_QP1_IS_OPTIONAL __is_defined(HAVE_SMI_SUBDEVICE)

/* It limits the requests that an agent has outstanding: see mad/flow.c. */
#define COMPAT_STOCK_HAS_FLOW_CONTROL __is_defined(HAVE_STOCK_FLOW_CONTROL)

/* It takes a request whose send has failed for one that was lost on the wire. */
#define COMPAT_STOCK_RETRIES_FAILED_SEND __is_defined(HAVE_STOCK_SEND_STATES)

#endif
