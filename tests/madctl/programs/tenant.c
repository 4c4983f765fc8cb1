// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>
#include <sys/resource.h>

#include "harness.h"
#include "tenant.h"

#define TENANT_UID	1000
#define MAX_FILES	65536

void become_tenant(void)
{
	struct rlimit files = { MAX_FILES, MAX_FILES };
	const char *cgroup = getenv("CGROUP");
	char path[256];
	int fd;

	setbuf(stdout, NULL);
	if (!cgroup)
		return;
	EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &files), 0);
	EXPECT_EQ(mlockall(MCL_CURRENT), 0);
	snprintf(path, sizeof(path), "%s/cgroup.procs", cgroup);
	fd = open(path, O_WRONLY);
	EXPECT_EQ(write(fd, "0", 1), 1);
	close(fd);
	EXPECT_EQ(setuid(TENANT_UID), 0);
}

void stay(void)
{
	puts("ready");
	fflush(stdout);
	pause();
}
