/* SPDX-License-Identifier: GPL-2.0-only */
/* The user-space half of the faults suite. The agents and packets are the share suite's. */
#ifndef FAULTS_USER_H
#define FAULTS_USER_H

#include "harness.h"

/* A file's start, in a buffer of the thread's that the next call reuses. */
const char *contents_of(const char *path);
void store(const char *path, const char *text);

void block_readers(void);
void stop_reading(void);
void write_too_much(void);
void sweep_faults(void);

#endif
