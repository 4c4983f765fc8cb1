/* SPDX-License-Identifier: GPL-2.0-only */
/* A QP's wheel, turned by one delayed work. Timers expire with the lock held. */
#ifndef MADCORE_MAD_TIMERS_H
#define MADCORE_MAD_TIMERS_H

#include <linux/jiffies.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "mad/wheel.h"

struct mad_timers {
	spinlock_t *lock;	/* the QP's; guards the rest */
	u64 wake_at;		/* when @work is set to run */
	struct delayed_work work;
	struct mad_wheel wheel;
};

void mad_timers_init(struct mad_timers *timers, spinlock_t *lock);
void mad_timers_stop(struct mad_timers *timers);
void mad_timers_run(struct mad_timers *timers, u64 now);
void mad_timers_wake_at(struct mad_timers *timers, u64 time);
void mad_timer_arm_at(struct mad_timers *timers, struct mad_timer *timer, u64 deadline);

/* Never behind the wheel, so a test that runs the timers ahead owns the clock. */
static inline u64 mad_timers_now(const struct mad_timers *timers)
{
	return max(get_jiffies_64(), timers->wheel.clock);
}

/* The added jiffy makes up for the part of this one that has passed. */
static inline u64 mad_jiffies(u32 ms)
{
	return _msecs_to_jiffies(min_t(u32, ms, INT_MAX)) + 1;
}

/* Arms a timer that is not armed. */
static __always_inline void mad_timer_start(struct mad_timers *timers, struct mad_timer *timer,
					    u64 deadline)
{
	lockdep_assert_held(timers->lock);

	if (mad_wheel_start(&timers->wheel, timer, deadline) && deadline < timers->wake_at)
		mad_timers_wake_at(timers, deadline);
}

static inline void mad_timer_arm(struct mad_timers *timers, struct mad_timer *timer, u32 ms)
{
	mad_timer_arm_at(timers, timer, mad_timers_now(timers) + mad_jiffies(ms));
}

#endif
