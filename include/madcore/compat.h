/* SPDX-License-Identifier: GPL-2.0-only */
/* Every difference between the supported kernels. */
#ifndef MADCORE_COMPAT_H
#define MADCORE_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#include <asm/unaligned.h>
#else
#include <linux/unaligned.h>
#endif

/* Inlines all that a function calls, except what is noinline or in another object. */
#ifndef __flatten
#define __flatten __attribute__((flatten))
#endif

/* The structure that the last argument of the create_cq verb points to. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define compat_create_cq_user ib_udata
#else
#define compat_create_cq_user uverbs_attr_bundle
#endif

/* How a PathRecord query's callback counts its records. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define compat_sa_path_count int
#else
#define compat_sa_path_count unsigned int
#endif

/* Whether the stock layer, which the tests also run on, can do without QP1. */
#define COMPAT_STOCK_QP1_IS_OPTIONAL (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0))

/* The qualifier of the device that a class's devnode callback is given. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define compat_devnode_const
#else
#define compat_devnode_const const
#endif

/* The attributes of the request for a generic netlink dump. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define compat_genl_dump_attrs(cb) (genl_dumpit_info(cb)->attrs)
#else
#define compat_genl_dump_attrs(cb) (genl_info_dump(cb)->attrs)
#endif

/* Sets an extended acknowledgment's message from a pointer to constant text. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define compat_nl_set_err_text(extack, text) ((extack)->_msg = (text))
#else
#define compat_nl_set_err_text(extack, text) NL_SET_ERR_MSG_FMT(extack, "%s", text)
#endif

#endif
