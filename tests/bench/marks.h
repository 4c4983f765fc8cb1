/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The guest shows the profiler what to count by running "nopl MARK(%rax)",
 * which does nothing, with one of these displacements.
 */
#ifndef BENCH_MARKS_H
#define BENCH_MARKS_H

#define MARK_OPCODE	"\x0f\x1f\x80"
#define MARK_START	0x6d616401
#define MARK_STOP	0x6d616402

#endif
