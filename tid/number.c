// SPDX-License-Identifier: GPL-2.0-only
#include "tid/number.h"

void mad_tid_numbers_init(struct mad_tid_numbers *numbers)
{
	xa_init_flags(&numbers->owners, XA_FLAGS_ALLOC1);
	numbers->next = 1;
}

/* Numbers go round, so that a late response is unlikely to meet a new owner. */
int mad_tid_number_reserve(struct mad_tid_numbers *numbers, u32 *number)
{
	int ret;

	ret = xa_alloc_cyclic(&numbers->owners, number, NULL, XA_LIMIT(1, MAD_TID_NUMBER_MAX),
			      &numbers->next, GFP_KERNEL);
	return ret < 0 ? -ENOMEM : 0;
}

/* Cannot fail: the reservation holds the memory. */
void mad_tid_number_publish(struct mad_tid_numbers *numbers, u32 number, void *owner)
{
	xa_store(&numbers->owners, number, owner, GFP_KERNEL);
}

void mad_tid_number_release(struct mad_tid_numbers *numbers, u32 number)
{
	xa_erase(&numbers->owners, number);
}
