// SPDX-License-Identifier: GPL-2.0-only
/* Usage: PROGRAM GROUP...  Prints TAP. */
#include <err.h>
#include <sys/wait.h>

#include "harness.h"

#define PATIENCE_S	600
#define UMAD_PARAMETERS	"/sys/module/ib_umad/parameters/"
#define DEFAULT_LIMIT	262144
#define PORT_IS_SM	0x2

void expect_equal(__s64 got, __s64 wanted, const char *what, const char *file, int line)
{
	if (got == wanted)
		return;
	printf("# %s:%d: %s is %lld (%#llx), not %lld (%#llx); errno is %d\n", file, line, what,
	       got, got, wanted, wanted, errno);
	_exit(EXIT_FAILURE);
}

void pause_briefly(void)
{
	usleep(5000);
}

const char *read_line(const char *path)
{
	static char line[512];
	FILE *file = fopen(path, "r");

	EXPECT(file && fgets(line, sizeof(line), file));
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

void write_line(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	EXPECT_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

void await_sleep(pid_t id)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/stat", id);
	while (!strstr(read_line(path), ") S "))
		pause_briefly();
}

int exit_status(pid_t child)
{
	int status;

	EXPECT_EQ(waitpid(child, &status, 0), child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

void set_plugged(bool plugged)
{
	write_line("/sys/module/test_wire/parameters/plugged", plugged ? "1" : "0");
}

void set_limits(unsigned int queued, unsigned int outstanding)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", queued);
	write_line(UMAD_PARAMETERS "max_queued", text);
	snprintf(text, sizeof(text), "%u", outstanding);
	write_line(UMAD_PARAMETERS "max_outstanding", text);
}

bool port_shows_issm(void)
{
	return strtoul(read_line("/sys/class/infiniband/wire0/ports/2/cap_mask"), NULL, 0) &
	       PORT_IS_SM;
}

static bool passes(const struct test *test)
{
	pid_t child;
	int status;

	set_plugged(true);
	child = fork();
	if (!child) {
		alarm(PATIENCE_S);
		test->run();
		_exit(EXIT_SUCCESS);
	}
	status = exit_status(child);
	if (status < 0)
		printf("# %s\n", status == -SIGALRM ? "it never ended" : strsignal(-status));

	set_plugged(true);
	if (!access(UMAD_PARAMETERS "max_queued", F_OK))
		set_limits(DEFAULT_LIMIT, DEFAULT_LIMIT);
	return !status;
}

static const struct test *tests_of(const char *name)
{
	for (const struct test_group *group = test_groups; group->name; group++)
		if (!strcmp(group->name, name))
			return group->tests;
	errx(EXIT_FAILURE, "there is no group '%s'", name);
}

int main(int argc, char **argv)
{
	int count = 0, failed = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	for (int i = 1; i < argc; i++) {
		for (const struct test *test = tests_of(argv[i]); test->name; test++) {
			bool ok = passes(test);

			failed += !ok;
			printf("%sok %d - %s\n", ok ? "" : "not ", ++count, test->name);
		}
	}
	printf("1..%d\n", count);
	return failed || !count;
}
