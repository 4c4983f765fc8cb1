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

#include <linux/bits.h>
#include <linux/limits.h>
#include <linux/list.h>

#define WHEEL_BITS	6
#define WHEEL_SLOTS	BIT(WHEEL_BITS)
#define WHEEL_LEVELS	6
#define WHEEL_NEVER	U64_MAX

struct mad_timer {
	struct list_head link;
	u64 deadline;
	void (*expire)(struct mad_timer *timer);
};

/* A slot of level N spans 64^N jiffies. When it begins, its timers move down. */
struct mad_wheel {
	u64 clock;
	struct list_head due;		/* from slots that have begun */
	u64 occupied[WHEEL_LEVELS];	/* may name slots that emptied since */
	struct list_head slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

void mad_wheel_init(struct mad_wheel *wheel, u64 now);
void mad_wheel_add(struct mad_wheel *wheel, struct mad_timer *timer, u64 deadline);
u64 mad_wheel_next(const struct mad_wheel *wheel);
bool mad_wheel_step(struct mad_wheel *wheel, u64 now);

static inline void mad_timer_init(struct mad_timer *timer, void (*expire)(struct mad_timer *))
{
	INIT_LIST_HEAD(&timer->link);
	timer->expire = expire;
}

static inline bool mad_timer_armed(const struct mad_timer *timer)
{
	return !list_empty(&timer->link);
}

static inline void mad_timer_disarm(struct mad_timer *timer)
{
	list_del_init(&timer->link);
}

#endif
