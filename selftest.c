// SPDX-License-Identifier: GPL-2.0-only
/*
 * A kernel can change what a function means and leave its name, so that ib_core builds and
 * loads and then serves no port. By the time that a device shows it, drivers hold the
 * module. So this tries what every port needs of the kernel, short of the device itself.
 * If it fails, so does the load, and modprobe goes on to the stock module.
 */
#include <linux/completion.h>

#include "mad/agent.h"
#include "selftest.h"

/* Only a failure waits this out, however busy the boot is. */
#define PATIENCE	(20 * HZ)
#define BUFFERS		16

struct mad_selftest {
	struct mad_port port;
	spinlock_t lock;	/* for @timers and @table */
	struct mad_timers timers;
	struct mad_timer timer;
	struct mad_htable table;
	struct mad_hnode entry;
	struct completion expired;
};

/* A receive queue is filled in batches, of distinct buffers that show no old data. */
static bool mad_selftest_buffers(struct mad_selftest *test)
{
	struct mad_recv *buffers[BUFFERS];
	unsigned int count, i;
	bool good;

	count = mad_recv_alloc_bulk(&test->port, GFP_KERNEL, buffers, BUFFERS);
	good = count == BUFFERS;
	for (i = 0; i < count; i++) {
		good &= !memchr_inv(mad_recv_mad(buffers[i]), 0, IB_MGMT_MAD_SIZE);
		memset(mad_recv_mad(buffers[i]), 0xff, IB_MGMT_MAD_SIZE);
	}
	for (i = 0; i < count; i++)
		mad_recv_free(buffers[i]);
	return good;
}

/* A response finds its agent by the number in its TID. */
static bool mad_selftest_agent_number(struct mad_selftest *test)
{
	u32 number;
	bool good;

	if (mad_tid_number_reserve(&mad_agent_numbers, &number))
		return false;
	mad_tid_number_publish(&mad_agent_numbers, number, test);
	good = mad_tid_number_owner(&mad_agent_numbers, cpu_to_be64((u64)number << 32)) == test;
	mad_tid_number_release(&mad_agent_numbers, number);
	return good;
}

static bool is_entry(const struct mad_hnode *entry, const void *wanted)
{
	return entry == wanted;
}

/* And then its request in a table. */
static bool mad_selftest_table(struct mad_selftest *test)
{
	struct mad_htable *table = &test->table;
	bool good;

	if (mad_htable_init(table, &test->lock))
		return false;
	spin_lock_irq(&test->lock);
	mad_htable_add(table, &test->entry, mad_htable_hash(table, &test, sizeof(test)));
	good = mad_htable_find(table, mad_htable_hash(table, &test, sizeof(test)), is_entry,
			       &test->entry);
	mad_htable_del(table, &test->entry);
	spin_unlock_irq(&test->lock);
	mad_htable_destroy(table);
	return good;
}

static void mad_selftest_expired(struct mad_timer *timer)
{
	complete(&container_of(timer, struct mad_selftest, timer)->expired);
}

/* Timeouts expire, and each workqueue of the handlers runs its work. */
static bool mad_selftest_timers(struct mad_selftest *test)
{
	enum mad_cb_kind kind;
	bool good = true;

	for (kind = 0; good && kind < MAD_CB_QUEUES; kind++) {
		mad_timers_init(&test->timers, &test->lock, mad_cb_workqueues[kind]);
		mad_timer_init(&test->timer, mad_selftest_expired);
		spin_lock_irq(&test->lock);
		mad_timer_arm(&test->timers, &test->timer, 0);
		spin_unlock_irq(&test->lock);
		good = wait_for_completion_timeout(&test->expired, PATIENCE);
		mad_timers_stop(&test->timers);
	}
	return good;
}

int mad_selftest(void)
{
	struct mad_selftest *test = kvzalloc(sizeof(*test), GFP_KERNEL);
	const char *broken = NULL;

	if (!test)
		return -ENOMEM;
	spin_lock_init(&test->lock);
	init_completion(&test->expired);

	if (!mad_selftest_buffers(test))
		broken = "receive buffers";
	else if (!mad_selftest_agent_number(test))
		broken = "agent numbers";
	else if (!mad_selftest_table(test))
		broken = "hash tables";
	else if (!mad_selftest_timers(test))
		broken = "timers";
	kvfree(test);

	if (broken)
		pr_err("madcore: self-test failed: %s do not work on this kernel\n", broken);
	return broken ? -ENOTRECOVERABLE : 0;
}
