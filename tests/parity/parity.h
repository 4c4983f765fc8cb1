/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PARITY_H
#define PARITY_H

#include "tests/lib/rig.h"

extern const struct test cpu_tests[], last_word_tests[], reply_tests[];

#endif
