// SPDX-License-Identifier: GPL-2.0-only
/* How programs find the devices, and who may open them. The stock ib_umad passes these too. */
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "groups.h"

#define CLASS_DIR	"/sys/class/infiniband_mad/"

struct message {
	struct nlmsghdr hdr;
	char body[4096];
};

static void add_attribute(struct message *message, __u16 type, const void *value, size_t size)
{
	struct nlattr *attribute = (void *)((char *)message + message->hdr.nlmsg_len);

	*attribute = (struct nlattr){ .nla_len = NLA_HDRLEN + size, .nla_type = type };
	memcpy(attribute + 1, value, size);
	message->hdr.nlmsg_len += NLA_ALIGN(attribute->nla_len);
}

static const void *find_attribute(const struct message *message, __u16 type)
{
	const struct nlattr *attribute;

	for (size_t at = NLMSG_HDRLEN; at < message->hdr.nlmsg_len;
	     at += NLA_ALIGN(attribute->nla_len)) {
		attribute = (const void *)((const char *)message + at);
		if (attribute->nla_type == type)
			return attribute + 1;
	}
	EXPECT_EQ(type, -1);
	return NULL;
}

/* Replaces @message with the first reply, and returns 0 or its negative errno. */
static int ask_kernel(struct message *message, int command, int flags)
{
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);

	message->hdr.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	message->hdr.nlmsg_flags = NLM_F_REQUEST | flags;
	EXPECT(send(fd, message, message->hdr.nlmsg_len, 0) > 0);
	EXPECT(recv(fd, message, sizeof(*message), 0) > 0);
	close(fd);
	if (message->hdr.nlmsg_type != NLMSG_ERROR)
		return 0;
	return ((struct nlmsgerr *)NLMSG_DATA(&message->hdr))->error;
}

static int look_up(struct message *message, const char *type, __u32 port)
{
	__u32 device;

	message->hdr.nlmsg_len = NLMSG_HDRLEN;
	EXPECT_EQ(ask_kernel(message, RDMA_NLDEV_CMD_GET, NLM_F_DUMP), 0);
	memcpy(&device, find_attribute(message, RDMA_NLDEV_ATTR_DEV_INDEX), sizeof(device));

	message->hdr.nlmsg_len = NLMSG_HDRLEN;
	add_attribute(message, RDMA_NLDEV_ATTR_DEV_INDEX, &device, sizeof(device));
	add_attribute(message, RDMA_NLDEV_ATTR_PORT_INDEX, &port, sizeof(port));
	add_attribute(message, RDMA_NLDEV_ATTR_CHARDEV_TYPE, type, strlen(type) + 1);
	return ask_kernel(message, RDMA_NLDEV_CMD_GET_CHARDEV, 0);
}

static void netlink_lookup(void)
{
	struct message reply = {};
	__u64 abi;

	EXPECT_EQ(look_up(&reply, "umad", 3), 0);
	EXPECT(!strcmp(find_attribute(&reply, RDMA_NLDEV_ATTR_CHARDEV_NAME), "umad2"));
	memcpy(&abi, find_attribute(&reply, RDMA_NLDEV_ATTR_CHARDEV_ABI), sizeof(abi));
	EXPECT_EQ(abi, 5);
	EXPECT_EQ(look_up(&reply, "umad", 4), -EOPNOTSUPP);
	EXPECT_EQ(look_up(&reply, "umad", 5), -EINVAL);
}

static void netlink_lookup_of_issm(void)
{
	struct message reply = {};

	EXPECT_EQ(look_up(&reply, "issm", 2), 0);
	EXPECT(!strcmp(find_attribute(&reply, RDMA_NLDEV_ATTR_CHARDEV_NAME), "issm1"));
	EXPECT_EQ(look_up(&reply, "issm", PORT_WITHOUT_QP0), -EOPNOTSUPP);
}

static void expect_node(const char *path, unsigned int minor)
{
	struct stat node;

	EXPECT_EQ(stat(path, &node), 0);
	EXPECT_EQ(node.st_mode, S_IFCHR | 0600);
	EXPECT_EQ(node.st_rdev, makedev(231, minor));
}

static void sysfs_and_dev(void)
{
	EXPECT(!strcmp(read_line(CLASS_DIR "abi_version"), "5"));
	EXPECT(!strcmp(read_line(CLASS_DIR "umad2/ibdev"), "wire0"));
	EXPECT(!strcmp(read_line(CLASS_DIR "umad2/port"), "3"));
	EXPECT(!strcmp(read_line(CLASS_DIR "issm1/ibdev"), "wire0"));
	EXPECT(!strcmp(read_line(CLASS_DIR "issm1/port"), "2"));
	EXPECT_ERRNO(access(CLASS_DIR "umad3", F_OK), ENOENT);
	expect_node("/dev/infiniband/umad2", 2);
	expect_node(ISSM_PATH, 65);
}

static void share_devices(__u8 shared)
{
	struct message message = { .hdr.nlmsg_len = NLMSG_HDRLEN };
	int ret;

	/* It is refused until the kernel has disposed of earlier namespaces. */
	do {
		pause_briefly();
		message.hdr.nlmsg_len = NLMSG_HDRLEN;
		add_attribute(&message, RDMA_NLDEV_SYS_ATTR_NETNS_MODE, &shared, sizeof(shared));
		ret = ask_kernel(&message, RDMA_NLDEV_CMD_SYS_SET, NLM_F_ACK);
	} while (ret == -EBUSY);
	EXPECT_EQ(ret, 0);
}

static int errno_in_new_namespace(const char *path)
{
	pid_t child = fork();

	if (!child) {
		EXPECT_EQ(unshare(CLONE_NEWNET), 0);
		_exit(open(path, O_RDWR) < 0 ? errno + 100 : 100);
	}
	return exit_status(child) - 100;
}

static void namespaces(void)
{
	share_devices(false);
	EXPECT_EQ(errno_in_new_namespace("/dev/infiniband/umad0"), EPERM);
	EXPECT_EQ(errno_in_new_namespace(ISSM_PATH), EPERM);
	EXPECT(!port_shows_issm());
	share_devices(true);
	EXPECT_EQ(errno_in_new_namespace("/dev/infiniband/umad0"), 0);
	EXPECT_EQ(errno_in_new_namespace(ISSM_PATH), 0);
}

const struct test node_tests[] = {
	{ "sysfs and /dev name every port that has MADs", sysfs_and_dev },
	{ "netlink finds a port's umad device", netlink_lookup },
	{ "other network namespaces get in only while devices are shared", namespaces },
	{}
};

/* The stock ib_umad answers this lookup with EOPNOTSUPP for every port. */
const struct test issm_node_tests[] = {
	{ "netlink finds a port's issm device", netlink_lookup_of_issm },
	{}
};
