// SPDX-License-Identifier: GPL-2.0-only
#include <linux/sched.h>

#include "mad/timers.h"
#include "mad/workqueues.h"

#define STEPS_PER_LOCK	64
/* Then the work goes to the back of the line, and handlers get their turn. */
#define LOCKS_PER_RUN	4

void mad_timers_wake_at(struct mad_timers *timers, u64 time)
{
	u64 now = get_jiffies_64();

	timers->wake_at = time;
	if (time != WHEEL_NEVER)
		mod_delayed_work(mad_workqueues[MAD_WORK_POLL], &timers->work,
				 time > now ? min_t(u64, time - now, MAX_JIFFY_OFFSET) : 0);
}

void mad_timer_arm_at(struct mad_timers *timers, struct mad_timer *timer, u64 deadline)
{
	mad_timer_disarm(timer);
	mad_timer_start(timers, timer, deadline);
}

/* Returns true if there is more to do before @now. */
static bool run_batch(struct mad_timers *timers, u64 now)
{
	unsigned int steps = 0;
	bool more;

	spin_lock_irq(timers->lock);
	do {
		more = mad_wheel_step(&timers->wheel, now);
	} while (more && ++steps < STEPS_PER_LOCK);
	mad_timers_wake_at(timers, mad_wheel_next(&timers->wheel));
	spin_unlock_irq(timers->lock);
	return more;
}

/* Expires all that is due by @now, which may lie in the future. */
void mad_timers_run(struct mad_timers *timers, u64 now)
{
	while (run_batch(timers, now))
		cond_resched();
}

static void timers_work(struct work_struct *work)
{
	struct mad_timers *timers = container_of(work, struct mad_timers, work.work);
	unsigned int batches = 0;

	while (run_batch(timers, get_jiffies_64()) && ++batches < LOCKS_PER_RUN)
		cond_resched();
}

void mad_timers_init(struct mad_timers *timers, spinlock_t *lock)
{
	timers->lock = lock;
	timers->wake_at = WHEEL_NEVER;
	INIT_DELAYED_WORK(&timers->work, timers_work);
	mad_wheel_init(&timers->wheel, get_jiffies_64());
}

/* The caller has made sure that nothing arms a timer any more. */
void mad_timers_stop(struct mad_timers *timers)
{
	cancel_delayed_work_sync(&timers->work);
}
