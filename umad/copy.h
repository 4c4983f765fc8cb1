/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Copies that nearly always have one size. HARDENED_USERCOPY looks up the object of
 * each copy whose size is not a constant, at several times the cost of a MAD's.
 */
#ifndef UMAD_COPY_H
#define UMAD_COPY_H

#include <linux/uaccess.h>

/* Both return true on a fault. */
static __always_inline bool umad_copy_in(void *to, const void __user *from, size_t size,
					 const size_t usual)
{
	if (likely(size == usual))
		return copy_from_user(to, from, usual);
	return copy_from_user(to, from, size);
}

static __always_inline bool umad_copy_out(void __user *to, const void *from, size_t size,
					  const size_t usual)
{
	if (likely(size == usual))
		return copy_to_user(to, from, usual);
	return copy_to_user(to, from, size);
}

#endif
