// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: security-test TEST
 *
 * Runs on the device of test_wire.ko. An agent keeps the SELinux type that its
 * process had when it registered, so one process can play both sides.
 */
#include <err.h>

#include "harness.h"

#define PATIENCE_S	120
#define SECRET_PKEY	0x8005
#define REFUSALS	10000
/* Far below the depth of a receive queue. */
#define BURST		50

/* Where the two ports have SECRET_PKEY. Index 0 is open to all. */
enum { CLIENT_SECRET = 1, SERVER_SECRET = 2 };
enum { SMP = UMAD_CLASS_SUBN_LID_ROUTED };

void write_line(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	EXPECT_EQ(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static void set_confined(bool confined)
{
	write_line("/proc/self/attr/current", confined ? "u:r:confined" : "u:r:free");
}

static int open_confined(int port, __u8 class, __u8 method)
{
	int fd;

	set_confined(true);
	fd = open_agent(port, class, method, 0);
	set_confined(false);
	return fd;
}

static struct packet with_pkey(struct packet packet, __u16 index)
{
	packet.hdr.pkey_index = index;
	return packet;
}

/* What @client sends next is the next that @server gets: nothing came before it. */
static void expect_nothing_came(int server, int client, __u8 class)
{
	expect_served_by(server, client, class, GET, ATTRIBUTE + 1);
	expect_empty(server);
}

static void test_register(void)
{
	struct ib_user_mad_reg_req2 wanted = { .qpn = 0 };
	int fd = open_port(CLIENT_PORT);

	set_confined(true);
	EXPECT_ERRNO(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), EACCES);
	wanted.qpn = 1;
	EXPECT_EQ(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), 0);
	EXPECT_EQ(wanted.id, 0);

	set_confined(false);
	wanted.qpn = 0;
	EXPECT_EQ(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &wanted), 0);
}

static struct packet smp(__u8 method, __u64 tid)
{
	struct packet packet = request(SMP, method, ATTRIBUTE, tid, 0);

	packet.hdr.qpn = 0;
	return packet;
}

static void test_revoke(void)
{
	int client = open_client(SMP), witness = open_server(SMP, SET), server;
	struct packet reply;

	write_line("/sys/fs/selinux/enforce", "0");
	server = open_confined(SERVER_PORT, SMP, GET);
	put(client, smp(GET, 1));
	reply = take(server);
	reply = reply_to(&reply);
	write_line("/sys/fs/selinux/enforce", "1");

	EXPECT_ERRNO(write(server, &reply, sizeof(reply)), EACCES);
	put(client, smp(GET, 2));
	put(client, smp(SET, 3));
	take(witness);
	expect_empty(server);
}

static void test_post(void)
{
	struct packet get = with_pkey(request(PLAIN, GET, ATTRIBUTE, 1, 0), CLIENT_SECRET);
	int client = open_confined(CLIENT_PORT, PLAIN, NO_METHOD), server = open_server(PLAIN, GET);

	EXPECT_ERRNO(write(client, &get, sizeof(get)), EACCES);
	expect_nothing_came(server, client, PLAIN);

	put(open_client(PLAIN), get);
	EXPECT_EQ(take(server).hdr.pkey_index, SERVER_SECRET);
}

static void test_receive(void)
{
	int client = open_client(PLAIN), server = open_confined(SERVER_PORT, PLAIN, GET);

	for (unsigned int sent = 1; sent <= REFUSALS; sent++) {
		put(client, with_pkey(request(PLAIN, GET, ATTRIBUTE, sent, 0), CLIENT_SECRET));
		if (sent % BURST == 0)
			expect_nothing_came(server, client, PLAIN);
	}
}

static void test_segment(void)
{
	int client = open_agent(CLIENT_PORT, SA, NO_METHOD, IB_USER_MAD_USER_RMPP);
	int server = open_confined(SERVER_PORT, SA, GET);
	struct packet first = request(SA, GET, ATTRIBUTE, 1, 0);

	first.mad.rmpp_hdr = (struct umad_rmpp_hdr){
		1, RMPP_DATA, RMPP_ACTIVE | RMPP_FIRST, 0, htobe32(1), 0
	};
	put(client, with_pkey(first, CLIENT_SECRET));
	first.mad.mad_hdr.tid = htobe64(2);
	put(client, first);
	EXPECT_EQ((__u32)tid_of(take(client)), 2);
	expect_empty(client);
	expect_empty(server);
}

static void test_response(void)
{
	int client = open_confined(CLIENT_PORT, PLAIN, NO_METHOD), server = open_server(PLAIN, GET);
	struct packet reply;

	put(client, request(PLAIN, GET, ATTRIBUTE, 1, FOR_EVER_MS));
	reply = take(server);
	reply = reply_to(&reply);
	put(open_agent(SERVER_PORT, PLAIN, NO_METHOD, 0), with_pkey(reply, SERVER_SECRET));
	put(server, reply);
	EXPECT_EQ(take(client).hdr.pkey_index, 0);
}

/* Asks, and is sent to the same server under SECRET_PKEY. */
static void ask_and_redirect(int client, int server, __u8 class, __u32 timeout_ms)
{
	const struct umad_class_port_info target = {
		.redir_lid = htobe16(SERVER_LID),
		.redir_pkey = htobe16(SECRET_PKEY),
		.redir_qp = htobe32(1),
		.redir_qkey = htobe32(UMAD_QKEY),
	};
	struct packet reply;

	put(client, request(class, GET, ATTRIBUTE, 1, timeout_ms));
	reply = take(server);
	EXPECT_EQ(reply.hdr.pkey_index, 0);
	reply = reply_to(&reply);
	reply.mad.mad_hdr.status = htobe16(UMAD_STATUS_REDIRECT);
	reply.mad.mad_hdr.attr_id = htobe16(UMAD_ATTR_CLASS_PORT_INFO);
	memcpy((char *)&reply.mad + sizeof(struct umad_hdr), &target, sizeof(target));
	put(server, reply);
}

static void test_redirect(void)
{
	int client = open_confined(CLIENT_PORT, PLAIN, NO_METHOD), server = open_server(PLAIN, GET);

	ask_and_redirect(client, server, PLAIN, 5000);
	EXPECT_EQ(be16toh(take(client).mad.mad_hdr.status), UMAD_STATUS_REDIRECT);
	expect_nothing_came(server, client, PLAIN);
}

/* In a class of its own, since the cache outlives the test. */
static void test_cached(void)
{
	const __u8 class = PLAIN + 1;
	int client = open_client(class), server = open_server(class, GET);
	int confined = open_confined(CLIENT_PORT, class, NO_METHOD);
	struct packet packet;

	ask_and_redirect(client, server, class, FOR_EVER_MS);
	packet = take(server);
	EXPECT_EQ(packet.hdr.pkey_index, SERVER_SECRET);
	put(server, reply_to(&packet));
	take(client);
	put(client, request(class, GET, ATTRIBUTE, 2, FOR_EVER_MS));
	EXPECT_EQ(take(server).hdr.pkey_index, SERVER_SECRET);

	/* It may be refused, time out or go to the original address. */
	packet = request(class, GET, ATTRIBUTE, 3, 1000);
	if (write(confined, &packet, sizeof(packet)) > 0)
		take_timeout(confined);
	while (read(server, &packet, sizeof(packet)) > 0)
		EXPECT_EQ(packet.hdr.pkey_index, 0);
}

static struct packet path_query(__u64 tid)
{
	return request(SA, GET, UMAD_SA_ATTR_PATH_REC, tid, FOR_EVER_MS);
}

/* Each query is open to all, but the answer comes under SECRET_PKEY. */
static void test_path(void)
{
	int client = open_client(SA), confined = open_confined(CLIENT_PORT, SA, NO_METHOD);
	int sa = open_server(SA, GET);
	struct packet query;

	write_line("/sys/module/ib_core/parameters/mad_cache_paths", "on");
	put(client, path_query(1));
	put(confined, path_query(1));
	query = take(sa);
	put(sa, with_pkey(reply_to(&query), SERVER_SECRET));
	EXPECT_EQ(take(client).hdr.pkey_index, CLIENT_SECRET);
	/* It asks by itself, where the other now has the cache's answer. */
	take(sa);
	put(client, path_query(2));
	take(client);
	put(confined, path_query(2));
	take(sa);
	expect_empty(confined);
	write_line("/sys/module/ib_core/parameters/mad_cache_paths", "off");
}

static void test_redirection(void)
{
	const struct madcore_target target = { .lid = 0x77, .qpn = 1 };
	const __u8 class = PLAIN + 2;
	const struct madcore_redirection all = {
		.mgmt_class = class, .class_version = 1, .targets = &target, .num_targets = 1,
	};
	int client = open_agent(CLIENT_PORT, class, NO_METHOD, 0), server = open_server(class, GET);

	set_confined(true);
	EXPECT(madcore_redirect(server, &all) >= 0);
	set_confined(false);
	put(client, request(class, GET, ATTRIBUTE, 1, 0));
	put(client, with_pkey(request(class, GET, ATTRIBUTE, 2, 0), CLIENT_SECRET));
	EXPECT_EQ((__u32)tid_of(take(server)), 2);
}

static int subscribe_as(const char *context)
{
	const struct madcore_filter everything = MADCORE_TRAP_FILTER(MADCORE_ANY_NUMBER);
	int subscription, fd = open_port(CLIENT_PORT);

	write_line("/proc/self/attr/current", context);
	subscription = madcore_subscribe(fd, &everything, 0);
	subscription = subscription < 0 ? -errno : subscription;
	set_confined(false);
	return subscription;
}

/* The number of the next Notice. */
static int take_notice(int subscription)
{
	struct madcore_event event;

	do {
		await_readable(subscription);
		EXPECT_EQ(madcore_read_events(subscription, &event, 1), 1);
	} while (event.type != MADCORE_EVENT_NOTICE);
	return be16toh(event.notice.number);
}

static void report(int sa, __u16 number, __u16 pkey_index)
{
	struct packet packet = request(SA, UMAD_METHOD_REPORT, UMAD_ATTR_NOTICE, number, 0);
	const struct madcore_notice notice = { .generic_type = 0x80, .number = htobe16(number) };

	packet.hdr.lid = htobe16(CLIENT_LID);
	packet.mad.mad_hdr.class_version = UMAD_SA_CLASS_VERSION;
	memcpy(packet.mad.data, &notice, sizeof(notice));
	put(sa, with_pkey(packet, pkey_index));
}

/* The servers' port plays the SA. Its answer to a subscription lets its Reports in. */
static void test_subscribers(void)
{
	const struct madcore_registration sets = {
		.mgmt_class = SA, .class_version = UMAD_SA_CLASS_VERSION,
		.methods = &(__u8){ SET }, .num_methods = 1,
	};
	int sa = open_port(SERVER_PORT), confined, unconfined;
	struct packet set;

	EXPECT_EQ(madcore_register(sa, &sets), 0);
	EXPECT_EQ(subscribe_as("u:r:outcast"), -EACCES);
	confined = subscribe_as("u:r:confined");
	unconfined = subscribe_as("u:r:free");
	EXPECT(confined >= 0 && unconfined >= 0);
	EXPECT_EQ(subscribe_as("u:r:outcast"), -EACCES);
	set = take(sa);
	put(sa, reply_to(&set));

	report(sa, 64, SERVER_SECRET);
	report(sa, 65, 0);
	EXPECT_EQ(take_notice(unconfined), 64);
	EXPECT_EQ(take_notice(unconfined), 65);
	EXPECT_EQ(take_notice(confined), 65);
}

/* An SMP, a MAD with SECRET_PKEY, and then an exchange that anyone may see. */
static void test_secrets(void)
{
	int client = open_client(PLAIN), server = open_server(PLAIN, GET);
	int sm = open_server(SMP, GET);

	put(open_client(SMP), smp(GET, 1));
	take(sm);
	put(client, with_pkey(request(PLAIN, GET, ATTRIBUTE, 1, 0), CLIENT_SECRET));
	take(server);
	expect_served_by(server, client, PLAIN, GET, ATTRIBUTE);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		{ "register", test_register }, { "revoke", test_revoke },
		{ "post", test_post }, { "receive", test_receive },
		{ "segment", test_segment }, { "response", test_response },
		{ "redirect", test_redirect }, { "cached", test_cached },
		{ "redirection", test_redirection }, { "subscribers", test_subscribers },
		{ "secrets", test_secrets }, { "path", test_path }, {}
	};

	alarm(PATIENCE_S);
	for (const struct test *test = tests; argc == 2 && test->name; test++) {
		if (!strcmp(test->name, argv[1])) {
			test->run();
			return EXIT_SUCCESS;
		}
	}
	errx(EXIT_FAILURE, "usage: security-test TEST");
}
