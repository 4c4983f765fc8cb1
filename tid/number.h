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

/* The lower half, for an agent that leaves its TIDs to the layer. */
struct tid_counter {
	u32 last;
	bool wrapped;	/* from here on, a value may still be in use */
};

static inline __be64 tid_counter_next(struct tid_counter *counter, u32 number)
{
	if (!++counter->last)
		counter->wrapped = true;
	return cpu_to_be64((u64)number << 32 | counter->last);
}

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
