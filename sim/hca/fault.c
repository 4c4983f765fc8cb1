// SPDX-License-Identifier: GPL-2.0-only
/* Verbs that fail on request. */

#include "hca.h"

int madsim_fail_verb(struct madsim_dev *dev, enum madsim_verb verb, u32 skip, u32 count,
		     int error)
{
	if ((unsigned int)verb >= MADSIM_NR_VERBS || (count && error >= 0))
		return -EINVAL;
	if (!madsim_is_hca(dev))
		return -EOPNOTSUPP;

	guard(irq_lock)(&dev->lock);
	to_hca(dev)->faults[verb].skip = skip;
	to_hca(dev)->faults[verb].error = error;
	WRITE_ONCE(to_hca(dev)->faults[verb].count, count);
	return 0;
}
EXPORT_SYMBOL_GPL(madsim_fail_verb);

int madsim_take_fault(struct madsim_dev *dev, enum madsim_verb verb)
{
	struct madsim_fault *fault = &to_hca(dev)->faults[verb];

	lockdep_assert_held(&dev->lock);

	if (fault->skip) {
		fault->skip--;
		return 0;
	}
	WRITE_ONCE(fault->count, fault->count - 1);
	dev->counts.failed_verbs++;
	return fault->error;
}

int __madsim_verb_error(struct madsim_dev *dev, enum madsim_verb verb)
{
	guard(irq_lock)(&dev->lock);
	return madsim_verb_error_locked(dev, verb);
}
