// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kthread.h>

#include "mad/workqueues.h"

struct workqueue_struct *mad_workqueues[MAD_WORK_KINDS];

static const char * const names[MAD_WORK_KINDS] = {
	[MAD_WORK_RECEIVE] = "ib_mad_recv",
	[MAD_WORK_DONE] = "ib_mad_done",
	[MAD_WORK_TIMEOUT] = "ib_mad_timeout",
	[MAD_WORK_ERROR] = "ib_mad_error",
	[MAD_WORK_POLL] = "ib_mad_poll",
};

/* What an ordinary worker thread runs, and a rescuer does not. */
static long worker_function __read_mostly;

static long thread_function(void *unused)
{
	return (long)kthread_func(current);
}

/* For a work item. The kernel does not export current_is_workqueue_rescuer(). */
bool mad_on_rescuer(void)
{
	return thread_function(NULL) != worker_function;
}

/*
 * Unbound, so that no real-time task can hold the work up, and so that it keeps to the
 * CPUs that the administrator has left for housekeeping.
 */
int mad_workqueues_init(void)
{
	const unsigned int flags = WQ_UNBOUND | WQ_HIGHPRI | WQ_MEM_RECLAIM | WQ_SYSFS;
	unsigned int kind;

	worker_function = work_on_cpu(raw_smp_processor_id(), thread_function, NULL);
	for (kind = 0; kind < MAD_WORK_KINDS; kind++) {
		mad_workqueues[kind] = alloc_workqueue("%s", flags, WQ_MAX_ACTIVE, names[kind]);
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
