/* SPDX-License-Identifier: GPL-2.0-only */
/* Agent numbers: the upper half of the TID of every request. */
#ifndef MADCORE_TID_NUMBER_H
#define MADCORE_TID_NUMBER_H

#include <linux/kernel.h>
#include <linux/xarray.h>

/* mlx4 keeps the top byte of a TID for the number of the virtual function. */
#define MAD_TID_NUMBER_MAX	0xffffff

struct mad_tid_numbers {
	struct xarray owners;
	u32 next;
};

/* The lower half, for an agent that leaves its TIDs to the layer. */
struct mad_tid_counter {
	u32 last;
	bool wrapped;	/* from here on, a value may still be in use */
};

static inline __be64 mad_tid_counter_next(struct mad_tid_counter *counter, u32 number)
{
	if (!++counter->last)
		counter->wrapped = true;
	return cpu_to_be64((u64)number << 32 | counter->last);
}

void mad_tid_numbers_init(struct mad_tid_numbers *numbers);
int mad_tid_number_reserve(struct mad_tid_numbers *numbers, u32 *number);
void mad_tid_number_publish(struct mad_tid_numbers *numbers, u32 number, void *owner);
void mad_tid_number_release(struct mad_tid_numbers *numbers, u32 number);

static inline u32 mad_tid_number(__be64 tid)
{
	return upper_32_bits(be64_to_cpu(tid));
}

/* The owner stays valid for as long as the caller's RCU read section. */
static inline void *mad_tid_number_owner(struct mad_tid_numbers *numbers, __be64 tid)
{
	return xa_load(&numbers->owners, mad_tid_number(tid));
}

#endif
