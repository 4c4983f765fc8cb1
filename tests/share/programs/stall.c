// SPDX-License-Identifier: GPL-2.0-only
/* Callers that are stuck in a page fault. These need our ib_umad, and userfaultfd. */
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "groups.h"

#define PAGE	4096

struct stuck_call {
	int fd;
	bool writes;
	int faults;
	struct packet *packet;	/* its headers are present, and its data is on a missing page */
	pthread_t thread;
};

static void *make_call(void *argument)
{
	struct stuck_call *call = argument;
	size_t size = sizeof(*call->packet);

	EXPECT_EQ(call->writes ? write(call->fd, call->packet, size) :
				 read(call->fd, call->packet, size), size);
	return NULL;
}

static void start_call(struct stuck_call *call)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	struct packet packet = request(PLAIN, SET, ATTRIBUTE, 1, 0);
	size_t headers = offsetof(struct packet, mad.data);
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register missing = {
		.range = { (uintptr_t)pages + PAGE, PAGE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	struct uffd_msg fault;

	call->packet = memcpy(pages + PAGE - headers, &packet, headers);
	call->faults = syscall(SYS_userfaultfd, 0);
	EXPECT_EQ(ioctl(call->faults, UFFDIO_API, &api), 0);
	EXPECT_EQ(ioctl(call->faults, UFFDIO_REGISTER, &missing), 0);
	EXPECT_EQ(pthread_create(&call->thread, NULL, make_call, call), 0);
	EXPECT_EQ(read(call->faults, &fault, sizeof(fault)), sizeof(fault));
}

static void finish_call(struct stuck_call *call)
{
	close(call->faults);
	EXPECT_EQ(pthread_join(call->thread, NULL), 0);
}

static void stuck_callers_delay_nobody(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET), setter;
	struct stuck_call reader = { .fd = server }, writer = { .fd = client, .writes = true };

	put(client, request(PLAIN, GET, ATTRIBUTE, 2, 0));
	await_readable(server);
	start_call(&reader);
	start_call(&writer);

	expect_served_by(server, client, PLAIN, GET, ATTRIBUTE + 1);
	close(open_client(PLAIN));
	setter = open_server(PLAIN, SET);

	finish_call(&reader);
	finish_call(&writer);
	EXPECT_EQ((__u32)tid_of(*reader.packet), 2);
	EXPECT_EQ((__u32)tid_of(take(setter)), 1);
}

const struct test stall_tests[] = {
	{ "a reader and a writer stuck in page faults delay nobody", stuck_callers_delay_nobody },
	{}
};
