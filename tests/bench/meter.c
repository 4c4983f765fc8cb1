// SPDX-License-Identifier: GPL-2.0-only
/* Instructions and memory. With -icount shift=0, an instruction takes one nanosecond. */

#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/tick.h>

#include "bench.h"

static u64 started;

/* With more CPUs than one nothing is being counted, and this is the wall time. */
static u64 busy_ns(void)
{
	u64 idle_us = 0;

	if (num_online_cpus() == 1)
		idle_us = get_cpu_idle_time_us(0, NULL) + get_cpu_iowait_time_us(0, NULL);
	return ktime_get_ns() - idle_us * NSEC_PER_USEC;
}

/* Let what was put off run, so that it is charged to the stretch that caused it. */
void settle(void)
{
	typeof(kvfree_rcu_barrier) *kvfree_barrier = symbol_get(kvfree_rcu_barrier);

	usleep_range(USEC_PER_MSEC, USEC_PER_MSEC + 1);
	if (kvfree_barrier) {
		kvfree_barrier();
		symbol_put(kvfree_rcu_barrier);
	}
	rcu_barrier();
}

void meter_start(void)
{
	settle();
	started = busy_ns();
	mark(MARK_START);
}

void meter_stop(u64 operations)
{
	settle();
	mark(MARK_STOP);
	report(busy_ns() - started, operations);
}

/* Unlike the count of free pages, this sees through the per-CPU lists. */
long pages_in_use(void)
{
	static unsigned long events[NR_VM_EVENT_ITEMS];
	long pages = 0;
	int zone;

	settle();
	all_vm_events(events);
	for (zone = 0; zone <= ZONE_MOVABLE; zone++)
		pages += events[PGALLOC_NORMAL - ZONE_NORMAL + zone];
	return pages - events[PGFREE];
}
