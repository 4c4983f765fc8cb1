// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/sched.h>

#include "lib/timer_wheel.h"

#define STEPS_PER_LOCK	64
/* After so many batches the work item queues itself again, so that other work gets a turn. */
#define LOCKS_PER_RUN	4
/* The kernel does not round a timer that is nearer than this. */
#define EXACT_JIFFIES	62

void mad_wheel_init(struct mad_wheel *wheel, u64 now)
{
	unsigned int level, slot;

	INIT_LIST_HEAD(&wheel->unsorted);
	INIT_LIST_HEAD(&wheel->moving);
	INIT_LIST_HEAD(&wheel->due);
	for (level = 0; level < WHEEL_LEVELS; level++) {
		wheel->occupied[level] = 0;
		for (slot = 0; slot < WHEEL_SLOTS; slot++)
			INIT_LIST_HEAD(&wheel->slots[level][slot]);
	}
	wheel->clock = now;
	wheel->sort_at = WHEEL_NEVER;
}

/* @timer is not armed. */
void mad_wheel_add(struct mad_wheel *wheel, struct mad_timer *timer, u64 deadline)
{
	timer->deadline = deadline;
	list_add(&timer->node, &wheel->unsorted);
	wheel->sort_at = min(wheel->sort_at, deadline);
}

static void mad_wheel_put_in_slot(struct mad_wheel *wheel, struct mad_timer *timer)
{
	u64 distance = min(timer->deadline - wheel->clock, WHEEL_SPAN - 1);
	unsigned int level = (fls64(distance) - 1) / WHEEL_BITS;
	unsigned int slot = (wheel->clock + distance) >> (level * WHEEL_BITS) & (WHEEL_SLOTS - 1);

	list_add(&timer->node, &wheel->slots[level][slot]);
	wheel->occupied[level] |= BIT_ULL(slot);
}

/* A level holds the 64 slots that follow the one that the clock is in. */
static u64 mad_wheel_level_next(const struct mad_wheel *wheel, unsigned int level)
{
	u64 first = (wheel->clock >> (level * WHEEL_BITS)) + 1;
	u64 ahead = ror64(wheel->occupied[level], first & (WHEEL_SLOTS - 1));

	return ahead ? (first + __ffs64(ahead)) << (level * WHEEL_BITS) : WHEEL_NEVER;
}

/* Nothing expires before the time returned. */
u64 mad_wheel_next(const struct mad_wheel *wheel)
{
	u64 next = max(wheel->sort_at, wheel->clock);
	unsigned int level;

	if (!list_empty(&wheel->moving) || !list_empty(&wheel->due))
		return wheel->clock;
	for (level = 0; level < WHEEL_LEVELS; level++)
		next = min(next, mad_wheel_level_next(wheel, level));
	return next;
}

/* Moves the clock to @time, and makes due the slots that begin then. No timer is due yet. */
static void mad_wheel_begin_slots(struct mad_wheel *wheel, u64 time)
{
	unsigned int level, slot;

	for (level = 0; level < WHEEL_LEVELS; level++) {
		if (mad_wheel_level_next(wheel, level) != time)
			continue;
		slot = time >> (level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
		list_splice_tail_init(&wheel->slots[level][slot],
				      level ? &wheel->moving : &wheel->due);
		wheel->occupied[level] &= ~BIT_ULL(slot);
	}
	if (wheel->sort_at <= time) {
		list_splice_init(&wheel->unsorted, &wheel->moving);
		wheel->sort_at = WHEEL_NEVER;
	}
	wheel->clock = time;
}

/*
 * Does a constant amount of work towards @now, expiring at most one timer, so
 * that the caller can drop its lock in between. Returns false once there.
 */
bool mad_wheel_step(struct mad_wheel *wheel, u64 now)
{
	struct mad_timer *timer;
	u64 next;

	/* Each list has its newest first, and moving the oldest first keeps that. */
	if (!list_empty(&wheel->moving)) {
		timer = list_last_entry(&wheel->moving, struct mad_timer, node);
		mad_timer_disarm(timer);
		if (timer->deadline > wheel->clock)
			mad_wheel_put_in_slot(wheel, timer);
		else
			list_add(&timer->node, &wheel->due);
		return true;
	}
	if (!list_empty(&wheel->due)) {
		timer = list_first_entry(&wheel->due, struct mad_timer, node);
		mad_timer_disarm(timer);
		timer->expire(timer);
		return true;
	}
	next = mad_wheel_next(wheel);
	if (next > now) {
		wheel->clock = max(wheel->clock, now);
		return false;
	}
	mad_wheel_begin_slots(wheel, next);
	return true;
}

/*
 * The kernel runs a far timer up to an eighth late, and every deadline after ->wake_at relies
 * on that run. So the work comes that much early, and then waits for the rest.
 */
static noinline void mad_timers_wake_at(struct mad_timers *timers, u64 time)
{
	u64 delay = min_t(u64, time - min(time, get_jiffies_64()), MAX_JIFFY_OFFSET);

	timers->wake_at = time;
	if (time != WHEEL_NEVER)
		mod_delayed_work(timers->wq, &timers->work,
				 delay < EXACT_JIFFIES ? delay : delay - delay / 8);
}

void mad_timer_arm_at(struct mad_timers *timers, struct mad_timer *timer, u64 deadline)
{
	lockdep_assert_held(timers->lock);

	mad_timer_disarm(timer);
	mad_wheel_add(&timers->wheel, timer, deadline);
	if (deadline < timers->wake_at)
		mad_timers_wake_at(timers, deadline);
}

/* Returns true if there is more to do before @now. */
static bool mad_timers_run_batch(struct mad_timers *timers, u64 now)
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
	while (mad_timers_run_batch(timers, now))
		cond_resched();
}

static void mad_timers_work(struct work_struct *work)
{
	struct mad_timers *timers = container_of(work, struct mad_timers, work.work);
	unsigned int batches = 0;

	while (mad_timers_run_batch(timers, get_jiffies_64()) && ++batches < LOCKS_PER_RUN)
		cond_resched();
}

void mad_timers_init(struct mad_timers *timers, spinlock_t *lock, struct workqueue_struct *wq)
{
	timers->lock = lock;
	timers->wq = wq;
	timers->wake_at = WHEEL_NEVER;
	INIT_DELAYED_WORK(&timers->work, mad_timers_work);
	mad_wheel_init(&timers->wheel, get_jiffies_64());
}

/* The caller has made sure that nothing arms a timer any more. */
void mad_timers_stop(struct mad_timers *timers)
{
	cancel_delayed_work_sync(&timers->work);
}
