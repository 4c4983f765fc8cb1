/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_SELFTEST_H
#define MADCORE_SELFTEST_H

int mad_selftest(void);

#endif
