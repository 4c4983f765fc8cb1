// SPDX-License-Identifier: GPL-2.0-only
/* Usage: faults-user PART  Prints its figures, and exits with 0 if all is well. */
#include <err.h>

#include "user.h"

static const struct test parts[] = {
	{ "block-readers", block_readers },
	{ "stop-reading", stop_reading },
	{ "write-too-much", write_too_much },
	{ "sweep-faults", sweep_faults },
	{}
};

const char *contents_of(const char *path)
{
	static __thread char text[4096];
	int fd = open(path, O_RDONLY);
	ssize_t length = read(fd, text, sizeof(text) - 1);

	EXPECT(length >= 0);
	close(fd);
	text[length] = '\0';
	return text;
}

void store(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	EXPECT(dprintf(fd, "%s", text) > 0);
	close(fd);
}

int main(int argc, char **argv)
{
	const struct test *part = parts;

	while (part->name && (argc != 2 || strcmp(part->name, argv[1])))
		part++;
	if (!part->name)
		errx(2, "name block-readers, stop-reading, write-too-much or sweep-faults");
	part->run();
	return EXIT_SUCCESS;
}
