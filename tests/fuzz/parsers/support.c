// SPDX-License-Identifier: GPL-2.0-only
#include <linux/minmax.h>
#include <linux/string.h>

#include "../libfuzzer.h"
#include "support.h"

void take_bytes(struct bytes *input, void *to, size_t size)
{
	size_t given = min(size, input->left);

	memset(to, 0, size);
	memcpy(to, input->next, given);
	input->next += given;
	input->left -= given;
}

u8 take_byte(struct bytes *input)
{
	u8 byte;

	take_bytes(input, &byte, 1);
	return byte;
}

void expect(bool holds, const char *what, const char *file, int line)
{
	if (holds)
		return;
	dprintf(2, "%s:%d: not so: %s\n", file, line, what);
	__builtin_trap();
}

void *memchr_inv(const void *start, int value, size_t size)
{
	for (const u8 *byte = start; size--; byte++)
		if (*byte != (u8)value)
			return (void *)byte;
	return NULL;
}

int fuzzer_run(const u8 *data, size_t size)
{
	fuzz(&(struct bytes){ data, size });
	return 0;
}
