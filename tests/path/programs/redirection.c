// SPDX-License-Identifier: GPL-2.0-only
/* MADCORE_UMAD_REDIRECT and the flags that opt out. The path suite runs these. */
#include <sched.h>
#include <sys/resource.h>

#include "harness.h"

#define NOBODY		65534
#define OTHER_ATTRIBUTE	(ATTRIBUTE + 1)
#define TARGET_LID	0x777
#define PER_PORT	256
#define SA_QUERIES	500

/* The ClassPortInfo of a redirect, in a class whose data follow the common header. */
struct redirect_answer {
	struct umad_hdr hdr;
	struct umad_class_port_info info;
};

static const __u16 attributes[MADCORE_UMAD_MAX_ATTRIBUTES + 1] = { ATTRIBUTE };
static const struct madcore_target elsewhere = { .lid = TARGET_LID, .qpn = 1 };

static struct madcore_umad_redirection good_argument(void)
{
	return (struct madcore_umad_redirection){
		.mgmt_class = PLAIN,
		.mgmt_class_version = 1,
		.attributes = (uintptr_t)attributes,
		.targets = (uintptr_t)&elsewhere,
		.num_attributes = 1,
		.num_targets = 1,
	};
}

static int redirect(int fd, size_t num_attributes, const struct madcore_target *targets,
		    size_t num_targets)
{
	const struct madcore_redirection wanted = {
		PLAIN, 1, 0, attributes, num_attributes, targets, num_targets
	};

	return madcore_redirect(fd, &wanted);
}

static int open_with_flags(__u8 class, __u8 version, __u32 flags)
{
	const struct madcore_registration wanted = {
		.mgmt_class = class,
		.class_version = version,
		.flags = flags,
	};
	int fd = open_port(CLIENT_PORT);

	EXPECT_EQ(madcore_register(fd, &wanted), 0);
	return fd;
}

static struct umad_class_port_info take_redirect(__u16 attribute)
{
	int client = open_with_flags(PLAIN, 1, MADCORE_UMAD_NO_REDIRECT);
	struct redirect_answer answer;
	struct packet packet;

	put(client, request(PLAIN, GET, attribute, 1, FOR_EVER_MS));
	packet = take(client);
	close(client);
	memcpy(&answer, &packet.mad, sizeof(answer));
	EXPECT_EQ(be16toh(answer.hdr.status), UMAD_STATUS_REDIRECT);
	return answer.info;
}

static void expect_not_redirected(__u16 attribute)
{
	int client = open_with_flags(PLAIN, 1, MADCORE_UMAD_NO_REDIRECT);
	int server = open_server(PLAIN, GET);
	struct pollfd readable[] = { { server, POLLIN, 0 }, { client, POLLIN, 0 } };

	put(client, request(PLAIN, GET, attribute, 1, FOR_EVER_MS));
	EXPECT_EQ(poll(readable, 2, -1), 1);
	EXPECT_EQ(readable[0].revents, POLLIN);
	close(client);
	close(server);
}

static void lasts_until_closed(void)
{
	int fd = open_port(SERVER_PORT), redirection = redirect(fd, 0, &elsewhere, 1);
	int copy = dup(redirection);

	EXPECT_EQ(fcntl(redirection, F_GETFD), FD_CLOEXEC);
	close(fd);
	close(redirection);
	EXPECT_EQ(be16toh(take_redirect(OTHER_ATTRIBUTE).redir_lid), TARGET_LID);
	close(copy);
	expect_not_redirected(OTHER_ATTRIBUTE);
}

static void whole_target_arrives(void)
{
	const struct madcore_target target = {
		.gid = { 0xfe, 0x80, [15] = 9 },
		.lid = TARGET_LID,
		.qpn = 0x123456,
		.qkey = 0x1234567,
		.flow_label = 0xabcde,
		.pkey = 0x8005,
		.sl = 7,
		.traffic_class = 0x42,
		.flags = MADCORE_TARGET_SL | MADCORE_TARGET_FLOW,
	};
	struct umad_class_port_info info;

	EXPECT(redirect(open_port(SERVER_PORT), 1, &target, 1) >= 0);
	info = take_redirect(ATTRIBUTE);
	EXPECT(!memcmp(&info.redirgid, target.gid, sizeof(target.gid)));
	EXPECT_EQ(be32toh(info.redir_tc_sl_fl), 0x427abcde);
	EXPECT_EQ(be16toh(info.redir_lid), TARGET_LID);
	EXPECT_EQ(be16toh(info.redir_pkey), 0x8005);
	EXPECT_EQ(be32toh(info.redir_qp), 0x123456);
	EXPECT_EQ(be32toh(info.redir_qkey), 0x1234567);
	expect_not_redirected(OTHER_ATTRIBUTE);
}

static void longest_lists(void)
{
	static struct madcore_target targets[MADCORE_MAX_TARGETS];
	static __u16 many[MADCORE_UMAD_MAX_ATTRIBUTES];
	const struct madcore_redirection wanted = {
		PLAIN, 1, 0, many, MADCORE_UMAD_MAX_ATTRIBUTES, targets, MADCORE_MAX_TARGETS
	};

	for (int i = 0; i < MADCORE_MAX_TARGETS; i++)
		targets[i] = (struct madcore_target){ .lid = TARGET_LID + i, .qpn = 1 };
	for (int i = 0; i < MADCORE_UMAD_MAX_ATTRIBUTES; i++)
		many[i] = i + 1;
	EXPECT(madcore_redirect(open_port(SERVER_PORT), &wanted) >= 0);
	EXPECT_EQ(be16toh(take_redirect(MADCORE_UMAD_MAX_ATTRIBUTES).redir_lid),
		  TARGET_LID + CLIENT_LID % MADCORE_MAX_TARGETS);
}

static void overlap(void)
{
	int fd = open_port(SERVER_PORT), first = redirect(fd, 1, &elsewhere, 1);

	EXPECT(first >= 0);
	EXPECT_EQ(redirect(fd, 1, &elsewhere, 1), -EINVAL);
	EXPECT(redirect(fd, 0, &elsewhere, 1) >= 0);
	EXPECT_EQ(redirect(fd, 0, &elsewhere, 1), -EINVAL);
	close(first);
	EXPECT(redirect(fd, 1, &elsewhere, 1) >= 0);
}

static void port_is_full(void)
{
	struct madcore_umad_redirection wanted = good_argument();
	int fd = open_port(SERVER_PORT), last = -1;
	__u16 attribute;

	wanted.attributes = (uintptr_t)&attribute;
	for (attribute = 0; attribute < PER_PORT; attribute++) {
		last = ioctl(fd, MADCORE_UMAD_REDIRECT, &wanted);
		EXPECT(last >= 0);
	}
	EXPECT_ERRNO(ioctl(fd, MADCORE_UMAD_REDIRECT, &wanted), ENOSPC);
	close(last);
	EXPECT(ioctl(fd, MADCORE_UMAD_REDIRECT, &wanted) >= 0);
}

static void expect_unprivileged(int fd)
{
	const struct madcore_registration opting_out = {
		.flags = MADCORE_UMAD_NO_REDIRECT | MADCORE_UMAD_NO_BUSY_RETRY |
			 MADCORE_UMAD_NO_PACING,
	};
	struct madcore_umad_status status;

	EXPECT_EQ(redirect(fd, 0, &elsewhere, 1), -EPERM);
	EXPECT_EQ(redirect(fd, 1, &elsewhere, 1), -EPERM);
	EXPECT_EQ(madcore_query(fd, &status, sizeof(status)), 0);
	EXPECT_EQ(status.agent_flags & opting_out.flags, opting_out.flags);
	EXPECT_EQ(madcore_register(fd, &opting_out), 0);
}

static void ordinary_user(void)
{
	int fd = open_port(SERVER_PORT);

	EXPECT_EQ(setuid(NOBODY), 0);
	expect_unprivileged(fd);
}

static void root_of_user_namespace(void)
{
	int fd = open_port(SERVER_PORT);

	EXPECT_EQ(unshare(CLONE_NEWUSER), 0);
	expect_unprivileged(fd);
}

static void bad_arguments(void)
{
	struct madcore_umad_redirection bad[11];
	int fd = open_port(SERVER_PORT);

	for (int i = 0; i < 11; i++)
		bad[i] = good_argument();
	bad[0].flags = 1;
	bad[1].num_attributes = MADCORE_UMAD_MAX_ATTRIBUTES + 1;
	bad[2].num_targets = 0;
	bad[3].num_targets = MADCORE_MAX_TARGETS + 1;
	bad[4].num_targets = UINT32_MAX;
	bad[5].mgmt_class = 0;
	bad[6].mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED;
	bad[7].mgmt_class = UMAD_CLASS_CM;
	bad[8].oui = 1;
	bad[9].attributes = 0;
	bad[10].targets = 0;
	for (int i = 0; i < 11; i++)
		EXPECT_ERRNO(ioctl(fd, MADCORE_UMAD_REDIRECT, &bad[i]), i < 9 ? EINVAL : EFAULT);

	EXPECT_EQ(madcore_redirect(fd, NULL), -EINVAL);
	EXPECT_EQ(redirect(fd, 0, &elsewhere, SIZE_MAX / 2 + 2), -EINVAL);
	EXPECT_EQ(redirect(open("/dev/infiniband/umad1", O_RDONLY), 0, &elsewhere, 1), -EBADF);
	expect_not_redirected(ATTRIBUTE);
}

static void bad_targets(void)
{
	static const struct madcore_target bad[] = {
		{ .lid = TARGET_LID, .qpn = 0 },
		{ .lid = TARGET_LID, .qpn = 0xffffff },
		{ .lid = 0xc000, .qpn = 1 },
		{ .lid = TARGET_LID, .qpn = 2, .qkey = 0x80000001 },
		{ .lid = TARGET_LID, .qpn = 1, .sl = 1 },
		{ .lid = TARGET_LID, .qpn = 1, .sl = 16, .flags = MADCORE_TARGET_SL },
		{ .lid = TARGET_LID, .qpn = 1, .flags = 1U << 31 },
	};
	int fd = open_port(SERVER_PORT);

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
		const struct madcore_target targets[] = { elsewhere, bad[i] };

		EXPECT_EQ(redirect(fd, 0, targets, 2), -EINVAL);
	}
	expect_not_redirected(ATTRIBUTE);
}

static void no_descriptor_left(void)
{
	int fd = open_port(SERVER_PORT);
	struct rlimit usual, none;

	EXPECT_EQ(getrlimit(RLIMIT_NOFILE, &usual), 0);
	none = (struct rlimit){ 0, usual.rlim_max };
	EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
	EXPECT_EQ(redirect(fd, 0, &elsewhere, 1), -EMFILE);
	EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &usual), 0);
	expect_not_redirected(ATTRIBUTE);
}

static void outlives_device(void)
{
	int fd = open_port(SERVER_PORT), old = redirect(fd, 0, &elsewhere, 1);

	EXPECT(old >= 0);
	set_plugged(false);
	EXPECT_EQ(redirect(fd, 1, &elsewhere, 1), -ENODEV);
	set_plugged(true);
	expect_not_redirected(ATTRIBUTE);
	EXPECT(redirect(open_port(SERVER_PORT), 0, &elsewhere, 1) >= 0);
	EXPECT_EQ(close(old), 0);
	take_redirect(ATTRIBUTE);
}

static void answer_with(int server, __u16 status)
{
	struct packet packet = take(server);

	packet.mad.mad_hdr.status = htobe16(status);
	put(server, reply_to(&packet));
}

static void busy_opt_out(void)
{
	int server = open_server(PLAIN, GET), patient = open_client(PLAIN);
	int opted_out = open_with_flags(PLAIN, 1, MADCORE_UMAD_NO_BUSY_RETRY);

	put(opted_out, request(PLAIN, GET, ATTRIBUTE, 1, FOR_EVER_MS));
	answer_with(server, UMAD_STATUS_BUSY);
	EXPECT_EQ(be16toh(take(opted_out).mad.mad_hdr.status), UMAD_STATUS_BUSY);

	put(patient, request(PLAIN, GET, ATTRIBUTE, 1, 60000));
	answer_with(server, UMAD_STATUS_BUSY);
	answer_with(server, UMAD_STATUS_SUCCESS);
	EXPECT_EQ(take(patient).mad.mad_hdr.status, 0);
}

/* Nothing is answered, so a window would never let them all out. */
static void pacing_opt_out(void)
{
	int server = open_server(SA, GET), client = open_with_flags(SA, 1, MADCORE_UMAD_NO_PACING);

	for (int i = 0; i < SA_QUERIES; i++) {
		put(client, request(SA, GET, ATTRIBUTE, i, FOR_EVER_MS));
		EXPECT_EQ((__u32)tid_of(take(server)), i);
	}
}

static const struct test redirection_tests[] = {
	{ "a redirection lasts until its own descriptor is closed", lasts_until_closed },
	{ "a requester gets every field of the target, for that attribute", whole_target_arrives },
	{ "4096 attributes and 256 targets fit", longest_lists },
	{ "a class or an attribute is redirected only once", overlap },
	{ "a port holds 256 redirections", port_is_full },
	{ "an ordinary user may opt out, but not redirect", ordinary_user },
	{ "so may the root of a user namespace", root_of_user_namespace },
	{ "bad arguments redirect nothing", bad_arguments },
	{ "nor does a list with a bad target", bad_targets },
	{ "nor does a caller with no descriptor left", no_descriptor_left },
	{ "a redirection outlives its device, and leaves the next one alone", outlives_device },
	{ "BUSY is read only by an agent that opted out", busy_opt_out },
	{ "an agent that opted out has 500 SA queries under way", pacing_opt_out },
	{}
};

const struct test_group test_groups[] = {
	{ "redirection", redirection_tests },
	{}
};
