// SPDX-License-Identifier: GPL-2.0-only
#include <linux/bitops.h>
#include <linux/minmax.h>

#include "mad/wheel.h"

#define WHEEL_SPAN	BIT_ULL(WHEEL_BITS * WHEEL_LEVELS)

void mad_wheel_init(struct mad_wheel *wheel, u64 now)
{
	unsigned int level, slot;

	wheel->clock = now;
	INIT_LIST_HEAD(&wheel->due);
	for (level = 0; level < WHEEL_LEVELS; level++) {
		wheel->occupied[level] = 0;
		for (slot = 0; slot < WHEEL_SLOTS; slot++)
			INIT_LIST_HEAD(&wheel->slots[level][slot]);
	}
}

/* Arms @timer, or moves it if it is armed. */
void mad_wheel_add(struct mad_wheel *wheel, struct mad_timer *timer, u64 deadline)
{
	unsigned int level, slot;
	u64 distance;

	timer->deadline = deadline;
	if (deadline <= wheel->clock) {
		list_move_tail(&timer->link, &wheel->due);
		return;
	}

	distance = min(deadline - wheel->clock, WHEEL_SPAN - 1);
	level = (fls64(distance) - 1) / WHEEL_BITS;
	slot = (wheel->clock + distance) >> (level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
	list_move_tail(&timer->link, &wheel->slots[level][slot]);
	wheel->occupied[level] |= BIT_ULL(slot);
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
	u64 next = WHEEL_NEVER;
	unsigned int level;

	if (!list_empty(&wheel->due))
		return wheel->clock;
	for (level = 0; level < WHEEL_LEVELS; level++)
		next = min(next, level_next(wheel, level));
	return next;
}

static void begin_slots(struct mad_wheel *wheel, u64 time)
{
	unsigned int level, slot;

	for (level = 0; level < WHEEL_LEVELS; level++) {
		if (level_next(wheel, level) != time)
			continue;
		slot = time >> (level * WHEEL_BITS) & (WHEEL_SLOTS - 1);
		list_splice_tail_init(&wheel->slots[level][slot], &wheel->due);
		wheel->occupied[level] &= ~BIT_ULL(slot);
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

	timer = list_first_entry_or_null(&wheel->due, struct mad_timer, link);
	if (!timer) {
		next = mad_wheel_next(wheel);
		if (next > now) {
			wheel->clock = max(wheel->clock, now);
			return false;
		}
		begin_slots(wheel, next);
	} else if (timer->deadline > wheel->clock) {
		mad_wheel_add(wheel, timer, timer->deadline);
	} else {
		mad_timer_disarm(timer);
		timer->expire(timer);
	}
	return true;
}
