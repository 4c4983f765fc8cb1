// SPDX-License-Identifier: GPL-2.0-only
/*
 * madctl-stage PART [COUNT] [NAME]: trouble, on the device of test_wire.ko. NAME is given to
 * the process. The parts are at the end; those that leave something to be seen stay().
 */
#include <arpa/inet.h>
#include <err.h>
#include <sys/prctl.h>

#include "harness.h"
#include "tenant.h"

#define NOBODYS_LID	0x777
#define LATE_US		600000
#define PATH_DGID	8
#define RMPP_ABORT	4
#define TABLE_SIZE	(1024 * 1024)

static __u32 last_tid = 0x100;

static struct packet to_nobody(__u8 class, __u8 method, __u16 attribute, __u32 timeout_ms)
{
	struct packet packet = request(class, method, attribute, ++last_tid, timeout_ms);

	packet.hdr.lid = htobe16(NOBODYS_LID);
	packet.hdr.qpn = htobe32(9);
	return packet;
}

/* Failures */

static void time_out(int count)
{
	int client = open_client(PLAIN);

	for (int i = 0; i < count; i++)
		put(client, to_nobody(PLAIN, GET, ATTRIBUTE, 1));
	while (count--)
		take_timeout(client);
}

static void ask_for_a_path(int retries)
{
	struct packet packet = to_nobody(SA, GET, UMAD_SA_ATTR_PATH_REC, 20);
	int client = open_client(SA);

	packet.hdr.retries = retries;
	packet.mad.comp_mask = htobe64(1 << 2);
	inet_pton(AF_INET6, "fe80::dead", packet.mad.data + PATH_DGID);
	put(client, packet);
	take_timeout(client);
}

static void refuse(int status)
{
	int server = open_server(SA, SET), client = open_client(SA);
	struct packet packet = request(SA, SET, UMAD_SA_ATTR_MCMEMBER_REC, 7, FOR_EVER_MS);

	packet.mad.comp_mask = htobe64(1);
	inet_pton(AF_INET6, "ff12::7", packet.mad.data);
	put(client, packet);
	packet = take(server);
	packet.mad.mad_hdr.method = UMAD_METHOD_GET_RESP;
	packet.mad.mad_hdr.status = htobe16(status);
	put(server, packet);
	take(client);
}

static void be_busy(int times)
{
	int server = open_server(SA, GET), client = open_client(SA);
	struct packet packet;

	put(client, request(SA, GET, UMAD_SA_ATTR_PATH_REC, 1, FOR_EVER_MS));
	do {
		packet = take(server);
		packet = reply_to(&packet);
		packet.mad.mad_hdr.status = htobe16(times ? UMAD_STATUS_BUSY : 0);
		put(server, packet);
	} while (times--);
	take(client);
}

static void give_up(int count)
{
	int server = open_server(PLAIN, GET), client = open_client(PLAIN);

	while (count--) {
		put(client, request(PLAIN, GET, ATTRIBUTE, ++last_tid, FOR_EVER_MS));
		take(server);
	}
}

static void answer_late(int timeout_ms)
{
	int server = open_server(PLAIN, GET), client = open_client(PLAIN);
	struct packet packet;

	put(client, request(PLAIN, GET, ATTRIBUTE, 1, timeout_ms));
	packet = take(server);
	take_timeout(client);
	usleep(LATE_US);
	put(server, reply_to(&packet));
	expect_served_by(server, client, PLAIN, GET, ATTRIBUTE);
}

static void fail_to_send(int timeout_ms)
{
	int client = open_client(PLAIN);

	put(client, request(PLAIN, GET, FAILING_ATTRIBUTE, 1, timeout_ms));
	take_timeout(client);
}

static void be_aborted(int length)
{
	int server = open_agent(SERVER_PORT, SA, SET, IB_USER_MAD_USER_RMPP);
	int client = open_client(SA);
	struct packet packet, *message;
	size_t size;

	message = long_message(request(SA, SET, ATTRIBUTE, 1, FOR_EVER_MS), length, &size);
	EXPECT_EQ(write(client, message, size), size);
	packet = take(server);
	packet = reply_to(&packet);
	packet.mad.rmpp_hdr = (struct umad_rmpp_hdr){ 1, RMPP_ABORT, RMPP_ACTIVE, 127, 0, 0 };
	put(server, packet);
	take_timeout(client);
}

/* The server sends each request back to itself. */
static void redirect_in_a_circle(int timeout_ms)
{
	int server = open_server(PLAIN, GET), client = open_client(PLAIN);
	struct pollfd readable[] = { { server, POLLIN, 0 }, { client, POLLIN, 0 } };
	struct umad_class_port_info target = {
		.redir_lid = htobe16(SERVER_LID),
		.redir_pkey = 0xffff,
		.redir_qp = htobe32(1),
		.redir_qkey = htobe32(UMAD_QKEY),
	};
	struct umad_packet *mad;
	struct packet packet;

	put(client, request(PLAIN, GET, ATTRIBUTE, 1, timeout_ms));
	while (poll(readable, 2, -1) > 0 && !readable[1].revents) {
		packet = take(server);
		mad = (struct umad_packet *)&packet.mad;
		mad->mad_hdr.method = UMAD_METHOD_GET_RESP;
		mad->mad_hdr.status = htobe16(UMAD_STATUS_REDIRECT);
		mad->mad_hdr.attr_id = htobe16(UMAD_ATTR_CLASS_PORT_INFO);
		memcpy(mad->data, &target, sizeof(target));
		put(server, packet);
	}
	take_timeout(client);
}

/* Servers */

static void never_read(int attribute)
{
	if (attribute)
		open_claim(PLAIN, GET, attribute);
	else
		open_server(PLAIN, GET);
	stay();
}

static void redirect_others(int lid)
{
	struct madcore_target target = { .lid = lid, .qpn = 1 };
	struct madcore_redirection offer = {
		.mgmt_class = PLAIN, .class_version = 1, .targets = &target, .num_targets = 1,
	};

	EXPECT(madcore_redirect(open_port(SERVER_PORT), &offer) >= 0);
	stay();
}

/* Requests that want no answer. The round trips keep the receive queue from overflowing. */
static void ask(int count)
{
	int server = open_server(PLAIN, SET), client = open_client(PLAIN);

	while (count--) {
		put(client, request(PLAIN, GET, ATTRIBUTE, ++last_tid, 0));
		if (count % 128 == 0)
			expect_served_by(server, client, PLAIN, SET, ATTRIBUTE);
	}
}

/* Segments of so many messages, none of which ends. With 0, of one that has 2 KiB so far. */
static void begin_messages(int count)
{
	int client = open_agent(CLIENT_PORT, SA, NO_METHOD, IB_USER_MAD_USER_RMPP);
	struct packet packet;

	open_server(SA, SET);
	for (int i = 0; i < (count ?: 10); i++) {
		int segment = count ? 1 : i + 1;

		packet = request(SA, SET, ATTRIBUTE, count ? i : 0, 0);
		packet.mad.rmpp_hdr = (struct umad_rmpp_hdr){
			1, RMPP_DATA, RMPP_ACTIVE | (segment == 1 ? RMPP_FIRST : 0), 0,
			htobe32(segment), 0
		};
		put(client, packet);
	}
	if (count == 1) {
		packet.mad.rmpp_hdr =
			(struct umad_rmpp_hdr){ 1, RMPP_ABORT, RMPP_ACTIVE, 127, 0, 0 };
		put(client, packet);
	}
	stay();
}

/* Tenants */

static void hoard_sends(int most)
{
	int client = open_client(PLAIN), count = 0;
	struct packet packet;

	do
		packet = to_nobody(PLAIN, GET, ATTRIBUTE, FOR_EVER_MS);
	while (write(client, &packet, sizeof(packet)) > 0 && ++count < most);
	EXPECT_EQ(errno, ENOMEM);
	stay();
}

static void hoard_agents(int most)
{
	struct madcore_registration agent = {
		.mgmt_class = UMAD_CLASS_VENDOR_RANGE2_START,
		.class_version = 1,
		.methods = &(__u8){ GET },
		.num_methods = 1,
	};
	int fd = -1, spare = open_port(CLIENT_PORT);

	/* Agents may fill the cgroup to the brim, and printing takes some memory too. */
	for (int i = 0; i < MADCORE_UMAD_MAX_AGENTS; i++)
		madcore_register(spare, &(struct madcore_registration){ PLAIN, 1, .flags = 0 });
	do {
		if (agent.oui++ % MADCORE_UMAD_MAX_AGENTS == 0)
			fd = open("/dev/infiniband/umad0", O_RDWR);
	} while (fd >= 0 && madcore_register(fd, &agent) >= 0 && agent.oui < (__u32)most);
	EXPECT_EQ(errno, ENOMEM);
	close(spare);
	usleep(LATE_US);
	stay();
}

static void ask_for_tables(int count)
{
	int client = open_client(SA);

	while (count--)
		put(client, request(SA, GET_TABLE, ATTRIBUTE, ++last_tid, FOR_EVER_MS));
	stay();
}

static void serve_tables(int count)
{
	int server = open_server(SA, GET_TABLE);
	struct packet packet, *table;
	size_t size;

	puts("ready");
	while (count--) {
		packet = take(server);
		packet = reply_to(&packet);
		packet.hdr.retries = 5;
		table = long_message(packet, TABLE_SIZE, &size);
		EXPECT_EQ(write(server, table, size), size);
		free(table);
	}
	pause();
}

/* With every flag that spares an agent something, and in batches. */
static void send_unhindered(__u8 class, int count)
{
	struct madcore_registration agent = {
		.mgmt_class = class,
		.class_version = 1,
		.flags = MADCORE_UMAD_NO_PACING | MADCORE_UMAD_NO_REDIRECT | MADCORE_UMAD_FULL_TID |
			 MADCORE_UMAD_NO_BUSY_RETRY,
	};
	struct packet packet = to_nobody(class, GET, ATTRIBUTE, 0);
	struct madcore_umad_buffer buffers[10];
	int fd = open_port(CLIENT_PORT);

	EXPECT_EQ(madcore_register(fd, &agent), 0);
	for (int i = 0; i < 10; i++)
		buffers[i] = madcore_buffer(&packet, sizeof(packet));
	for (; count > 0; count -= 10)
		EXPECT_EQ(madcore_send_batch(fd, buffers, 10), 10);
}

static void send_general(int count)
{
	send_unhindered(PLAIN, count);
}

static void send_smps(int count)
{
	send_unhindered(UMAD_CLASS_SUBN_LID_ROUTED, count);
}

static void retry_often(int retries)
{
	struct packet packet = to_nobody(PLAIN, GET, ATTRIBUTE, 1);
	int client = open_client(PLAIN);

	packet.hdr.retries = retries;
	put(client, packet);
	take_timeout(client);
}

static const struct {
	const char *name;
	void (*run)(int count);
} parts[] = {
	{ "timeouts", time_out }, { "path", ask_for_a_path }, { "refusal", refuse },
	{ "give-up", give_up }, { "late", answer_late }, { "send-error", fail_to_send },
	{ "abort", be_aborted }, { "busy", be_busy }, { "circle", redirect_in_a_circle },
	{ "never-read", never_read }, { "redirect", redirect_others }, { "ask", ask },
	{ "segments", begin_messages },
	{ "hoard-sends", hoard_sends }, { "hoard-agents", hoard_agents },
	{ "ask-tables", ask_for_tables }, { "serve-tables", serve_tables },
	{ "gs", send_general }, { "smp", send_smps }, { "retries", retry_often },
};

int main(int argc, char **argv)
{
	alarm(600);
	if (argc > 3)
		prctl(PR_SET_NAME, argv[3]);
	become_tenant();
	for (size_t i = 0; argc > 1 && i < sizeof(parts) / sizeof(*parts); i++) {
		if (strcmp(argv[1], parts[i].name))
			continue;
		parts[i].run(argc > 2 ? strtol(argv[2], NULL, 0) : 0);
		return EXIT_SUCCESS;
	}
	errx(EXIT_FAILURE, "there is no such part");
}
