// SPDX-License-Identifier: GPL-2.0-only
#include "mad/workqueues.h"

struct workqueue_struct *mad_workqueues[MAD_WORK_KINDS];

static const char * const names[MAD_WORK_KINDS] = {
	[MAD_WORK_RECEIVE] = "ib_mad_recv",
	[MAD_WORK_DONE] = "ib_mad_done",
	[MAD_WORK_TIMEOUT] = "ib_mad_timeout",
	[MAD_WORK_ERROR] = "ib_mad_error",
	[MAD_WORK_POLL] = "ib_mad_poll",
};

/*
 * Per-CPU workqueues share their workers. A handler thus runs on the thread
 * that polled its MAD, and another thread wakes only if the handler sleeps.
 */
int mad_workqueues_init(void)
{
	unsigned int kind;

	for (kind = 0; kind < MAD_WORK_KINDS; kind++) {
		mad_workqueues[kind] = alloc_workqueue("%s", WQ_HIGHPRI | WQ_MEM_RECLAIM,
						       WQ_MAX_ACTIVE, names[kind]);
		if (!mad_workqueues[kind]) {
			mad_workqueues_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void mad_workqueues_exit(void)
{
	unsigned int kind;

	for (kind = 0; kind < MAD_WORK_KINDS && mad_workqueues[kind]; kind++)
		destroy_workqueue(mad_workqueues[kind]);
}
