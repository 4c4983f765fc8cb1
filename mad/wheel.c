// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>
#include <linux/string.h>

#include "mad/wheel.h"

void mad_wheel_init(struct mad_wheel *wheel, u64 now)
{
	memset(wheel, 0, sizeof(*wheel));
	wheel->clock = now;
	wheel->sort_at = WHEEL_NEVER;
}

static void put_in_slot(struct mad_wheel *wheel, struct mad_timer *timer)
{
	u64 distance = min(timer->deadline - wheel->clock, WHEEL_SPAN - 1);
	unsigned int level = (fls64(distance) - 1) / WHEEL_BITS;
	unsigned int slot = (wheel->clock + distance) >> (level * WHEEL_BITS) & (WHEEL_SLOTS - 1);

	hlist_add_head(&timer->node, &wheel->slots[level][slot]);
	wheel->occupied[level] |= BIT_ULL(slot);
}

static struct mad_timer *first_due(const struct mad_wheel *wheel)
{
	unsigned int level;

	for (level = 0; level < ARRAY_SIZE(wheel->due); level++)
		if (!hlist_empty(&wheel->due[level]))
			return hlist_entry(wheel->due[level].first, struct mad_timer, node);
	return NULL;
}

/* A level holds the 64 slots that follow the one that the clock is in. */
static u64 level_next(const struct mad_wheel *wheel, unsigned int level)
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

	if (first_due(wheel))
		return wheel->clock;
	for (level = 0; level < WHEEL_LEVELS; level++)
		next = min(next, level_next(wheel, level));
	return next;
}

/* Nothing is due. */
static void begin_slots(struct mad_wheel *wheel, u64 time)
{
	unsigned int level, slot;

	for (level = 0; level < WHEEL_LEVELS; level++) {
		if (level_next(wheel, level) != time)
			continue;
		slot = time >> (level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
		hlist_move_list(&wheel->slots[level][slot], &wheel->due[level]);
		wheel->occupied[level] &= ~BIT_ULL(slot);
	}
	if (wheel->sort_at <= time) {
		hlist_move_list(&wheel->unsorted, &wheel->due[WHEEL_LEVELS]);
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

	timer = first_due(wheel);
	if (!timer) {
		next = mad_wheel_next(wheel);
		if (next > now) {
			wheel->clock = max(wheel->clock, now);
			return false;
		}
		begin_slots(wheel, next);
		return true;
	}
	mad_timer_disarm(timer);
	if (timer->deadline > wheel->clock)
		put_in_slot(wheel, timer);
	else
		timer->expire(timer);
	return true;
}
