/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Deadlines, armed and disarmed in O(1).
 *
 * Nearly every MAD deadline is disarmed long before it is due, with interrupts
 * off, and its object freed at once. A timer_list would need its callback
 * waited for. These live under their owner's lock, so a disarmed one is gone.
 *
 * The wheel has no clock and no lock of its own. Time is in jiffies.
 */
#ifndef MADCORE_MAD_WHEEL_H
#define MADCORE_MAD_WHEEL_H

#include <linux/bitops.h>
#include <linux/limits.h>
#include <linux/list.h>
#include <linux/minmax.h>

#define WHEEL_BITS	6
#define WHEEL_SLOTS	BIT(WHEEL_BITS)
#define WHEEL_LEVELS	6
#define WHEEL_SPAN	BIT_ULL(WHEEL_BITS * WHEEL_LEVELS)
#define WHEEL_NEVER	U64_MAX

struct mad_timer {
	struct hlist_node node;
	u64 deadline;
	void (*expire)(struct mad_timer *timer);
};

/*
 * A slot of level N spans 64^N jiffies. When it begins, its timers move down.
 * A new timer has no slot until the earliest of the new ones is due.
 */
struct mad_wheel {
	u64 clock;
	struct hlist_head unsorted;
	u64 sort_at;				/* may be the deadline of one that has left */
	struct hlist_head due[WHEEL_LEVELS + 1];	/* from each level, and from @unsorted */
	u64 occupied[WHEEL_LEVELS];		/* may name slots that emptied since */
	struct hlist_head slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

void mad_wheel_init(struct mad_wheel *wheel, u64 now);
u64 mad_wheel_next(const struct mad_wheel *wheel);
bool mad_wheel_step(struct mad_wheel *wheel, u64 now);

static inline void mad_timer_init(struct mad_timer *timer, void (*expire)(struct mad_timer *))
{
	timer->node.pprev = NULL;
	timer->expire = expire;
}

static inline bool mad_timer_armed(const struct mad_timer *timer)
{
	return !hlist_unhashed(&timer->node);
}

static inline void mad_timer_disarm(struct mad_timer *timer)
{
	if (mad_timer_armed(timer)) {
		__hlist_del(&timer->node);
		timer->node.pprev = NULL;
	}
}

/* Arms a timer that is not armed. Returns false if mad_wheel_next() cannot have changed. */
static __always_inline bool mad_wheel_start(struct mad_wheel *wheel, struct mad_timer *timer,
					    u64 deadline)
{
	timer->deadline = deadline;
	hlist_add_head(&timer->node, &wheel->unsorted);
	if (likely(deadline >= wheel->sort_at))
		return false;
	wheel->sort_at = deadline;
	return true;
}

#endif
