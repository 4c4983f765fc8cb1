// SPDX-License-Identifier: GPL-2.0-only
/* Who may use the extensions, with what arguments, and on which kernels. */
#include <assert.h>
#include <sched.h>

#include "groups.h"

#define NOBODY	65534

/* This file is built for both word sizes. */
static_assert(MADCORE_UMAD_QUERY == 0x80281bc0, "the ABI has changed");
static_assert(MADCORE_UMAD_REGISTER == 0xc0301bc1, "the ABI has changed");
static_assert(MADCORE_UMAD_READ == 0x40101bc2, "the ABI has changed");
static_assert(MADCORE_UMAD_WRITE == 0x40101bc3, "the ABI has changed");
static_assert(MADCORE_UMAD_REDIRECT == 0x40201bc5, "the ABI has changed");
static_assert(sizeof(struct madcore_target) == 40, "the ABI has changed");
static_assert(sizeof(struct madcore_umad_buffer) == 16, "the ABI has changed");

static const __u16 attributes[MADCORE_UMAD_MAX_ATTRIBUTES + 1] = { ATTRIBUTE };

static struct madcore_umad_agent good_claim(void)
{
	return (struct madcore_umad_agent){
		.qpn = 1,
		.mgmt_class = PLAIN,
		.mgmt_class_version = 1,
		.method_mask = { 1 << GET },
		.attributes = (uintptr_t)attributes,
		.num_attributes = 1,
	};
}

static unsigned long resized(unsigned long request, size_t size)
{
	return _IOC(_IOC_DIR(request), _IOC_TYPE(request), _IOC_NR(request), size);
}

static void expect_unprivileged(int fd)
{
	const __u8 method = GET;
	struct madcore_registration wanted = {
		.mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED,
		.flags = MADCORE_UMAD_IS_SM,
		.methods = &method,
		.num_methods = 1,
	};

	EXPECT_EQ(claim(fd, PLAIN, GET, attributes, 1), -EPERM);
	EXPECT_EQ(madcore_register(fd, &wanted), -EPERM);
	EXPECT_EQ(errno, EPERM);
	EXPECT(!port_shows_issm());

	wanted.flags = MADCORE_UMAD_FULL_TID;
	EXPECT_EQ(madcore_register(fd, &wanted), 0);
}

static void unprivileged_opener(void)
{
	const char *path = "/dev/infiniband/umad1";
	pid_t child;

	EXPECT_EQ(chown(path, NOBODY, 0), 0);
	child = fork();
	if (!child) {
		EXPECT_EQ(setuid(NOBODY), 0);
		expect_unprivileged(open_port(SERVER_PORT));
		_exit(EXIT_SUCCESS);
	}
	EXPECT_EQ(exit_status(child) | chown(path, 0, 0), 0);
}

static void root_of_user_namespace(void)
{
	int fd = open_port(SERVER_PORT);

	EXPECT_EQ(unshare(CLONE_NEWUSER), 0);
	expect_unprivileged(fd);
}

static void bad_fields(void)
{
	struct madcore_umad_agent good = good_claim(), bad[7];
	int fd = open_port(SERVER_PORT);

	for (int i = 0; i < 7; i++)
		bad[i] = good;
	bad[0].flags = 1U << 31;
	bad[1].reserved = 1;
	bad[2].num_attributes = MADCORE_UMAD_MAX_ATTRIBUTES + 1;
	bad[3].num_attributes = UINT32_MAX;
	bad[4].qpn = 2;
	bad[5].mgmt_class = 0;
	bad[6].oui = 1 << 24;
	for (int i = 0; i < 7; i++)
		EXPECT_ERRNO(ioctl(fd, MADCORE_UMAD_REGISTER, &bad[i]), EINVAL);
	bad[0] = good;
	bad[0].attributes = 0;
	EXPECT_ERRNO(ioctl(fd, MADCORE_UMAD_REGISTER, &bad[0]), EFAULT);

	/* The header size, the first ID and the claim are all still to be had. */
	EXPECT_EQ(ioctl(fd, IB_USER_MAD_ENABLE_PKEY), 0);
	EXPECT_EQ(ioctl(fd, MADCORE_UMAD_REGISTER, &good), 0);
	EXPECT_EQ(good.id, 0);
}

static void structures_can_grow(void)
{
	struct {
		struct madcore_umad_agent known;
		__u64 future;
	} wanted = { good_claim(), 1 };
	struct {
		struct madcore_umad_status known;
		__u64 future;
	} status = { .future = 1 };
	int fd = open_port(SERVER_PORT);

	EXPECT_ERRNO(ioctl(fd, resized(MADCORE_UMAD_REGISTER, sizeof(wanted)), &wanted), EINVAL);
	EXPECT_ERRNO(ioctl(fd, resized(MADCORE_UMAD_REGISTER, 40), &wanted), EINVAL);
	wanted.future = 0;
	EXPECT_EQ(ioctl(fd, resized(MADCORE_UMAD_REGISTER, sizeof(wanted)), &wanted), 0);

	EXPECT_EQ(madcore_query(fd, &status.known, sizeof(status)), 0);
	EXPECT_EQ(status.known.size, sizeof(status.known));
	EXPECT(status.known.agent_flags & MADCORE_UMAD_FULL_TID);
	EXPECT_EQ(status.future, 0);
}

static void library_errors(void)
{
	int fd = open_port(SERVER_PORT);

	EXPECT_EQ(madcore_register(fd, NULL), -EINVAL);
	EXPECT_EQ(claim(fd, PLAIN, UMAD_METHOD_GET_RESP, NULL, 0), -EINVAL);
	EXPECT_EQ(claim(fd, PLAIN, GET, attributes, SIZE_MAX / 2 + 2), -EINVAL);
	EXPECT_EQ(claim(-1, PLAIN, GET, NULL, 0), -EBADF);
	EXPECT_EQ(madcore_unregister(fd, 0), -EINVAL);
	fd = open_port(PORT_WITHOUT_QP0);
	EXPECT_EQ(claim(fd, UMAD_CLASS_SUBN_DIRECTED_ROUTE, GET, NULL, 0), -EPROTONOSUPPORT);
	EXPECT_EQ(errno, EPROTONOSUPPORT);
}

static void not_supported(void)
{
	struct packet packet = request(PLAIN, GET, ATTRIBUTE, 1, 0);
	struct madcore_umad_buffer buffer = madcore_buffer(&packet, sizeof(packet));
	const struct madcore_registration wanted = { .flags = MADCORE_UMAD_FULL_TID };
	const struct madcore_redirection redirection = { .mgmt_class = PLAIN };
	struct madcore_umad_status status;
	int fd = open_client(PLAIN);

	EXPECT_EQ(claim(fd, PLAIN, GET, attributes, 1), -EOPNOTSUPP);
	EXPECT_EQ(madcore_register(fd, &wanted), -EOPNOTSUPP);
	EXPECT_EQ(madcore_query(fd, &status, sizeof(status)), -EOPNOTSUPP);
	EXPECT_EQ(madcore_redirect(fd, &redirection), -EOPNOTSUPP);
	EXPECT_EQ(madcore_send_batch(fd, &buffer, 1), -EOPNOTSUPP);
	EXPECT_EQ(madcore_recv_batch(fd, &buffer, 1, -1), -EOPNOTSUPP);
}

const struct test input_tests[] = {
	{ "an unprivileged opener gets full TIDs, but no claim or IsSM", unprivileged_opener },
	{ "nor does the root of a user namespace", root_of_user_namespace },
	{ "unknown flags, reserved fields and long lists change nothing", bad_fields },
	{ "longer structures pass if the unknown part is zero", structures_can_grow },
	{ "the library returns real errno values", library_errors },
	{}
};

const struct test unsupported_tests[] = {
	{ "the extensions say that they are not supported", not_supported },
	{}
};
