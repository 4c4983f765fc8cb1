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

/* A slot of level N spans 64^N jiffies. When it begins, its timers move down. */
struct mad_wheel {
	u64 clock;
	struct hlist_head due[WHEEL_LEVELS];	/* from the slots that have begun */
	u64 occupied[WHEEL_LEVELS];		/* may name slots that emptied since */
	struct hlist_head slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

void mad_wheel_init(struct mad_wheel *wheel, u64 now);
void mad_wheel_add(struct mad_wheel *wheel, struct mad_timer *timer, u64 deadline);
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

/* Arms a timer that is not armed. */
static __always_inline void mad_wheel_start(struct mad_wheel *wheel, struct mad_timer *timer,
					    u64 deadline)
{
	unsigned int level, slot;
	u64 distance;

	timer->deadline = deadline;
	if (unlikely(deadline <= wheel->clock)) {
		hlist_add_head(&timer->node, &wheel->due[0]);
		return;
	}

	distance = min(deadline - wheel->clock, WHEEL_SPAN - 1);
	level = (unsigned int)(fls64(distance) - 1) / WHEEL_BITS;
	slot = (wheel->clock + distance) >> (level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
	hlist_add_head(&timer->node, &wheel->slots[level][slot]);
	wheel->occupied[level] |= BIT_ULL(slot);
}

#endif
