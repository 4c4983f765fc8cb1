// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: bench-job RANKS OWN-GID PEER-GID...
 *
 * A job starts: each of RANKS processes has rdma_cm resolve the route to every peer. Prints
 * "resolved=N last_ns=N". It uses the kernel's interface, since librdmacm needs a verbs provider.
 */

#include <arpa/inet.h>
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_user_cm.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TIMEOUT_MS	2000
/* TCP's port space, and the port of NFS over RDMA. */
#define SERVICE_ID	0x0000000001064e51ULL

/* Of enum rdma_cm_event_type. */
enum { ADDR_RESOLVED = 0, ROUTE_RESOLVED = 2 };

/* The kernel does not export its header. */
struct sockaddr_ib {
	unsigned short sib_family;
	__be16 sib_pkey;
	__be32 sib_flowinfo;
	struct in6_addr sib_addr;
	__be64 sib_sid;
	__be64 sib_sid_mask;
	__u64 sib_scope_id;
};

static struct {
	pthread_barrier_t ready;
	atomic_int resolved;
	atomic_llong began, last_answer;
} *job;

static int channel;

static long long now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

#define COMMAND(name, type, out_size, ...) do {						\
	struct {									\
		struct rdma_ucm_cmd_hdr hdr;						\
		struct type arg;							\
	} call = { { RDMA_USER_CM_CMD_##name, sizeof(call.arg), out_size }, { __VA_ARGS__ } }; \
											\
	if (write(channel, &call, sizeof(call)) < 0)					\
		err(EXIT_FAILURE, #name);						\
} while (0)

static __u32 next_event(void)
{
	struct rdma_ucm_event_resp event;

	COMMAND(GET_EVENT, rdma_ucm_get_event, sizeof(event), .response = (uintptr_t)&event);
	return event.event;
}

static struct __kernel_sockaddr_storage address_of(const char *gid, __u64 service_id)
{
	union {
		struct __kernel_sockaddr_storage storage;
		struct sockaddr_ib ib;
	} address = {};

	address.ib.sib_family = AF_IB;
	address.ib.sib_pkey = 0xffff;
	address.ib.sib_sid = htobe64(service_id);
	address.ib.sib_sid_mask = service_id ? UINT64_MAX : 0;
	if (inet_pton(AF_INET6, gid, &address.ib.sib_addr) != 1)
		errx(EXIT_FAILURE, "'%s' is not a GID", gid);
	return address.storage;
}

static __u32 address_peer(const char *own_gid, const char *gid)
{
	struct rdma_ucm_create_id_resp created = {};

	/* An ID whose uid is 0 gets no events. */
	COMMAND(CREATE_ID, rdma_ucm_create_id, sizeof(created), .response = (uintptr_t)&created,
		.ps = RDMA_PS_TCP, .uid = 1);
	COMMAND(RESOLVE_ADDR, rdma_ucm_resolve_addr, 0, .id = created.id, .timeout_ms = TIMEOUT_MS,
		.src_size = sizeof(struct sockaddr_ib), .dst_size = sizeof(struct sockaddr_ib),
		.src_addr = address_of(own_gid, 0), .dst_addr = address_of(gid, SERVICE_ID));
	if (next_event() != ADDR_RESOLVED)
		errx(EXIT_FAILURE, "%s has no address", gid);
	return created.id;
}

static void run_rank(const char *own_gid, char **peers, int count)
{
	__u32 *ids = calloc(count, sizeof(*ids));
	long long unset = 0;

	channel = open("/dev/infiniband/rdma_cm", O_RDWR);
	if (channel < 0 || !ids)
		err(EXIT_FAILURE, "rdma_cm");
	for (int n = 0; n < count; n++)
		ids[n] = address_peer(own_gid, peers[n]);

	pthread_barrier_wait(&job->ready);
	atomic_compare_exchange_strong(&job->began, &unset, now_ns());
	for (int n = 0; n < count; n++)
		COMMAND(RESOLVE_ROUTE, rdma_ucm_resolve_route, 0, .id = ids[n],
			.timeout_ms = TIMEOUT_MS);
	for (int n = 0; n < count; n++)
		job->resolved += next_event() == ROUTE_RESOLVED;
	job->last_answer = now_ns();
	/* Ending takes time from the others. */
	pthread_barrier_wait(&job->ready);
}

int main(int argc, char **argv)
{
	int ranks = argc > 3 ? atoi(argv[1]) : 0, status;
	pthread_barrierattr_t shared;

	if (ranks < 1)
		errx(EXIT_FAILURE, "usage: bench-job RANKS OWN-GID PEER-GID...");
	job = mmap(NULL, sizeof(*job), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (job == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&job->ready, &shared, ranks);

	for (int rank = 0; rank < ranks; rank++) {
		pid_t child = fork();

		if (child < 0)
			err(EXIT_FAILURE, "fork");
		if (!child) {
			/* No rank waits at the barrier for one that has failed. */
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			run_rank(argv[2], argv + 3, argc - 3);
			return 0;
		}
	}
	while (wait(&status) > 0)
		if (status)
			return EXIT_FAILURE;
	printf("resolved=%d last_ns=%lld\n", job->resolved, job->last_answer - job->began);
	return 0;
}
