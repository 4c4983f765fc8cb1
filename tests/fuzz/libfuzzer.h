/* SPDX-License-Identifier: GPL-2.0-only */
/* libFuzzer's interface, under names in the kernel's style. Include size_t first. */
#ifndef FUZZ_LIBFUZZER_H
#define FUZZ_LIBFUZZER_H

#include <linux/types.h>

/* What it calls; only the first is required. */
int fuzzer_run(const __u8 *data, size_t size) __asm__("LLVMFuzzerTestOneInput");
int fuzzer_initialize(int *argc, char ***argv) __asm__("LLVMFuzzerInitialize");
size_t fuzzer_mutate(__u8 *data, size_t size, size_t room, unsigned int seed)
	__asm__("LLVMFuzzerCustomMutator");

size_t fuzzer_mutate_bytes(__u8 *data, size_t size, size_t room) __asm__("LLVMFuzzerMutate");

#endif
