/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Deadlines, armed and disarmed in O(1).
 *
 * Nearly every MAD deadline is disarmed long before it is due, with interrupts
 * off, and its object freed at once. A timer_list would need its callback
 * waited for. These live under their owner's lock, so a disarmed one is gone.
 *
 * struct mad_wheel is the bare data structure, and struct mad_timers gives it a clock,
 * a lock and a work item. Time is in jiffies.
 */
#ifndef MADCORE_LIB_TIMER_WHEEL_H
#define MADCORE_LIB_TIMER_WHEEL_H

#include <linux/bitops.h>
#include <linux/jiffies.h>
#include <linux/limits.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <madcore/compat.h>

#define WHEEL_BITS	6
#define WHEEL_SLOTS	BIT(WHEEL_BITS)
#define WHEEL_LEVELS	6
#define WHEEL_SPAN	BIT_ULL(WHEEL_BITS * WHEEL_LEVELS)
#define WHEEL_NEVER	U64_MAX

struct mad_timer {
	struct list_head node;		/* ->next is NULL while it is not armed */
	u64 deadline;
	void (*expire)(struct mad_timer *timer);
};

/*
 * A slot of level N spans 64^N jiffies. When it begins, its timers move down.
 * A new timer has no slot until the earliest of the new ones is due.
 *
 * Of timers with one deadline, the last that was armed expires first. So a request's first
 * retry leaves ahead of older ones' later retries, which a full SA has probably admitted.
 */
struct mad_wheel {
	u64 clock;
	struct list_head unsorted;
	u64 sort_at;				/* may be the deadline of one that has left */
	struct list_head moving;		/* from a slot that has begun, or @unsorted */
	struct list_head due;
	u64 occupied[WHEEL_LEVELS];		/* may name slots that emptied since */
	struct list_head slots[WHEEL_LEVELS][WHEEL_SLOTS];
};

/* Timers expire with @lock held. */
struct mad_timers {
	spinlock_t *lock;	/* the user's; guards the wheel and @wake_at */
	u64 wake_at;		/* @work has run by then */
	struct workqueue_struct *wq;
	struct delayed_work work;
	struct mad_wheel wheel;
};

void mad_timers_init(struct mad_timers *timers, spinlock_t *lock, struct workqueue_struct *wq);
void mad_timers_stop(struct mad_timers *timers);
void mad_timers_run(struct mad_timers *timers, u64 now);
void mad_timer_arm_at(struct mad_timers *timers, struct mad_timer *timer, u64 deadline);

void mad_wheel_init(struct mad_wheel *wheel, u64 now);
u64 mad_wheel_next(const struct mad_wheel *wheel);
void mad_wheel_add(struct mad_wheel *wheel, struct mad_timer *timer, u64 deadline);
bool mad_wheel_step(struct mad_wheel *wheel, u64 now);

static inline void mad_timer_init(struct mad_timer *timer, void (*expire)(struct mad_timer *))
{
	timer->node.next = NULL;
	timer->expire = expire;
}

static inline bool mad_timer_armed(const struct mad_timer *timer)
{
	return timer->node.next;
}

static inline void mad_timer_disarm(struct mad_timer *timer)
{
	if (mad_timer_armed(timer)) {
		__list_del_entry(&timer->node);
		timer->node.next = NULL;
	}
}

/* Never behind the wheel, so a test that runs the timers ahead owns the clock. */
static inline u64 mad_timers_now(const struct mad_timers *timers)
{
	return max(get_jiffies_64(), timers->wheel.clock);
}

/* The added jiffy makes up for the part of the present one that has passed. */
static inline u64 mad_jiffies(u32 ms)
{
	return (u64)msecs_to_jiffies(min_t(u32, ms, INT_MAX)) + 1;
}

static inline void mad_timer_arm(struct mad_timers *timers, struct mad_timer *timer, u32 ms)
{
	mad_timer_arm_at(timers, timer, mad_timers_now(timers) + mad_jiffies(ms));
}

#endif
