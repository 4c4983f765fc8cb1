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

#endif
