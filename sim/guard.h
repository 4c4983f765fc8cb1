/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * guard(spinlock_irqsave), in a form that sparse accepts. It does not follow
 * the cleanup attribute, so it would take every guard for a missing unlock.
 */
#ifndef MADSIM_GUARD_H
#define MADSIM_GUARD_H

#include <linux/cleanup.h>
#include <linux/spinlock.h>

static inline unsigned long enter_irq_lock(spinlock_t *lock)
{
	unsigned long flags;

	spin_lock_irqsave(lock, flags);
	__release(lock);
	return flags;
}

static inline void leave_irq_lock(spinlock_t *lock, unsigned long flags)
{
	__acquire(lock);
	spin_unlock_irqrestore(lock, flags);
}

DEFINE_LOCK_GUARD_1(irq_lock, spinlock_t, _T->flags = enter_irq_lock(_T->lock),
		    leave_irq_lock(_T->lock, _T->flags), unsigned long flags)

#endif
