// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: inform-legacy HCA listen TRAP | HCA join MGID
 *
 * A client of the SA that knows nothing of madcore, and uses only libibumad.
 * "listen" owns the Report method, subscribes, and prints the trap number of each
 * Report until SIGTERM; then it unsubscribes. "join" creates a multicast group.
 */
#include <arpa/inet.h>
#include <endian.h>
#include <err.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sa_mcm.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT_MS	20000
#define POLL_MS		200

/* Offsets in InformInfo and in Notice. */
#define INFO_LID_BEGIN	16
#define INFO_GENERIC	22
#define INFO_SUBSCRIBE	23
#define INFO_TYPE	24
#define INFO_TRAP	26
#define INFO_QPN_LOW	30
#define INFO_RESP_TIME	31
#define INFO_PRODUCER	33
#define NOTICE_TRAP	4

static umad_port_t port;
static int fd, agent;
static void *umad;
static sig_atomic_t stopping;

static void send_to_sa(const struct umad_sa_packet *mad, int timeout_ms)
{
	memcpy(umad_get_mad(umad), mad, sizeof(*mad));
	umad_set_addr(umad, port.sm_lid, 1, port.sm_sl, UMAD_QKEY);
	if (umad_send(fd, agent, umad, sizeof(*mad), timeout_ms, 0))
		err(1, "cannot send");
}

/* Takes care of a Report. Returns true if a response came instead, which must be good. */
static bool receive(void)
{
	struct umad_sa_packet mad;
	int length = sizeof(mad), ret;

	ret = umad_recv(fd, umad, &length, POLL_MS);
	if (ret == -ETIMEDOUT || (ret < 0 && stopping))
		return false;
	if (ret < 0 || umad_status(umad))
		errx(1, "cannot read, or the SA does not answer");

	memcpy(&mad, umad_get_mad(umad), sizeof(mad));
	if (mad.mad_hdr.method != UMAD_METHOD_REPORT) {
		if (mad.mad_hdr.status)
			errx(1, "the SA refuses with status %#x", be16toh(mad.mad_hdr.status));
		return true;
	}
	printf("trap %u\n", mad.data[NOTICE_TRAP] << 8 | mad.data[NOTICE_TRAP + 1]);
	mad.mad_hdr.method = UMAD_METHOD_REPORT_RESP;
	send_to_sa(&mad, 0);
	return false;
}

static void set(struct umad_sa_packet *mad, unsigned int attribute)
{
	static unsigned int tid;

	mad->mad_hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.method = UMAD_METHOD_SET,
		.tid = htobe64(++tid),
		.attr_id = htobe16(attribute),
	};
	send_to_sa(mad, TIMEOUT_MS);
	while (!receive())
		;
}

/* The obvious record, with the same RespTime as madcore's to invite a merger. */
static void subscribe(unsigned int trap, bool on)
{
	struct umad_sa_packet mad = { .data = {
		[INFO_LID_BEGIN] = 0xff, 0xff,
		[INFO_GENERIC] = 1,
		[INFO_SUBSCRIBE] = on,
		[INFO_TYPE] = 0xff, 0xff,
		[INFO_TRAP] = trap >> 8, trap & 0xff,
		[INFO_QPN_LOW] = 1,
		[INFO_RESP_TIME] = 18,
		[INFO_PRODUCER] = 0xff, 0xff, 0xff,
	} };

	set(&mad, UMAD_ATTR_INFORM_INFO);
	puts(on ? "subscribed" : "unsubscribed");
}

static void stop(int signal)
{
	__atomic_store_n(&stopping, 1, __ATOMIC_RELAXED);
}

static void listen_for(unsigned int trap)
{
	signal(SIGTERM, stop);
	subscribe(trap, true);
	while (!__atomic_load_n(&stopping, __ATOMIC_RELAXED))
		receive();
	subscribe(trap, false);
}

static void join(const char *mgid)
{
	struct umad_sa_mcmember_record member = {
		.qkey = htobe32(1),
		.pkey = htobe16(0xffff),
		.scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER,
	};
	struct umad_sa_packet mad = {
		.comp_mask = htobe64(UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID |
				     UMAD_SA_MCM_COMP_MASK_QKEY | UMAD_SA_MCM_COMP_MASK_TCLASS |
				     UMAD_SA_MCM_COMP_MASK_PKEY | UMAD_SA_MCM_COMP_MASK_SL |
				     UMAD_SA_MCM_COMP_MASK_FLOW_LABEL |
				     UMAD_SA_MCM_COMP_MASK_JOIN_STATE),
	};

	if (inet_pton(AF_INET6, mgid, member.mgid) != 1)
		errx(2, "%s is no GID", mgid);
	memcpy(member.portgid, &port.gid_prefix, sizeof(port.gid_prefix));
	memcpy(member.portgid + sizeof(port.gid_prefix), &port.port_guid, sizeof(port.port_guid));
	memcpy(mad.data, &member, sizeof(member));
	set(&mad, UMAD_SA_ATTR_MCMEMBER_REC);
}

int main(int argc, char **argv)
{
	long methods[16 / sizeof(long)] = { 1 << UMAD_METHOD_REPORT };
	bool listens = argc == 4 && !strcmp(argv[2], "listen");

	if (!listens && (argc != 4 || strcmp(argv[2], "join")))
		errx(2, "usage: inform-legacy HCA listen TRAP | HCA join MGID");
	setlinebuf(stdout);

	fd = umad_open_port(argv[1], 1);
	if (fd < 0 || umad_get_port(argv[1], 1, &port))
		errx(1, "cannot open %s", argv[1]);
	agent = umad_register(fd, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0,
			      listens ? methods : NULL);
	umad = umad_alloc(1, umad_size() + sizeof(struct umad_sa_packet));
	if (agent < 0 || !umad)
		errx(1, "cannot register");

	if (listens)
		listen_for(atoi(argv[3]));
	else
		join(argv[3]);
	return 0;
}
