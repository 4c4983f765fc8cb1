/* SPDX-License-Identifier: GPL-2.0-only */
/* The seeded suites. Their module parameters choose which seeds, and how many. */
#ifndef MADCORE_KUNIT_MODEL_H
#define MADCORE_KUNIT_MODEL_H

#include <linux/prandom.h>

#include "fixture.h"

extern unsigned int model_seed, model_seeds;

static inline u32 model_random(struct rnd_state *rng, u32 below)
{
	return prandom_u32_state(rng) % below;
}

#endif
