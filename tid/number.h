/* SPDX-License-Identifier: GPL-2.0-only */
/* Agent numbers: the upper half of the TID of every request. */
#ifndef MADCORE_TID_NUMBER_H
#define MADCORE_TID_NUMBER_H

#include <linux/kernel.h>
#include <linux/xarray.h>

/* mlx4 keeps the top byte of a TID for the number of the virtual function. */
#define TID_NUMBER_MAX	0xffffff

struct tid_numbers {
	struct xarray owners;
	u32 next;
};

void tid_numbers_init(struct tid_numbers *numbers);
int tid_number_reserve(struct tid_numbers *numbers, u32 *number);
void tid_number_publish(struct tid_numbers *numbers, u32 number, void *owner);
void tid_number_release(struct tid_numbers *numbers, u32 number);

static inline u32 tid_number(__be64 tid)
{
	return upper_32_bits(be64_to_cpu(tid));
}

/* The owner stays valid for as long as the caller's RCU read section. */
static inline void *tid_number_owner(struct tid_numbers *numbers, __be64 tid)
{
	return xa_load(&numbers->owners, tid_number(tid));
}

#endif
