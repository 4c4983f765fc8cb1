/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FUZZ_SUPPORT_H
#define FUZZ_SUPPORT_H

#include <linux/types.h>

/* What is left of an input. */
struct bytes {
	const u8 *next;
	size_t left;
};

/* Each target has one. */
void fuzz(struct bytes *input);

/* Both go on with zeros past the end. */
void take_bytes(struct bytes *input, void *to, size_t size);
u8 take_byte(struct bytes *input);

void expect(bool holds, const char *what, const char *file, int line);
#define EXPECT(condition)	expect(condition, #condition, __FILE__, __LINE__)

/* The C library's, whose headers do not mix with the kernel's. */
void *calloc(size_t count, size_t size);
void free(void *block);
int dprintf(int fd, const char *format, ...);

#endif
