// SPDX-License-Identifier: GPL-2.0-only
/* Requests to the family "madcore". A step's bytes are the attributes. */
#include <glob.h>
#include <madcore/netlink.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "driver.h"

#define PARAMETERS	"/sys/module/ib_core/parameters/mad_"
#define MAX_PARAMETERS	64

static int fd, family;
/* A step numbers devices from 0, though each session's have new indexes. */
static __u32 first_device;

static glob_t parameters;
static char defaults[MAX_PARAMETERS][32];
static bool settings_changed;

static void note_reply(struct nlmsghdr *reply, bool learn)
{
	struct nlattr *attr;
	int left;

	nlmsg_for_each_attr(attr, reply, GENL_HDRLEN, left) {
		if (nla_type(attr) == MADCORE_A_FD)
			keep_descriptor(nla_get_u32(attr));
		if (learn && nla_type(attr) == MADCORE_A_DEVICE_INDEX &&
		    nla_get_u32(attr) < first_device)
			first_device = nla_get_u32(attr);
	}
	EXPECT(!left);
}

/* The kernel answers within send() and recv(), so there is never a need to wait. */
static int take_replies(bool learn)
{
	static __u64 buffer[8192];

	for (;;) {
		int left = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT);
		struct nlmsghdr *reply = (struct nlmsghdr *)buffer;

		EXPECT(left > 0);
		for (; nlmsg_ok(reply, left); reply = nlmsg_next(reply, &left)) {
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE) {
				errno = -*(int *)nlmsg_data(reply);
				return errno ? -1 : 0;
			}
			note_reply(reply, learn);
		}
		EXPECT(!left);
	}
}

static int request(const struct step *step, bool learn)
{
	size_t length = step->length % (sizeof(step->bytes) + 1);
	struct {
		struct nlmsghdr netlink;
		struct genlmsghdr generic;
		__u8 attributes[sizeof(step->bytes)];
	} message = {
		.netlink.nlmsg_len = NLMSG_HDRLEN + GENL_HDRLEN + length,
		.netlink.nlmsg_type = family,
		.netlink.nlmsg_flags = NLM_F_REQUEST |
				       (step->flags & STEP_DUMP ? NLM_F_DUMP : NLM_F_ACK),
		.generic = { .cmd = step->which, .version = MADCORE_GENL_VERSION },
	};
	struct nlattr *attr;
	int left;

	memcpy(message.attributes, step->bytes, length);
	nla_for_each_attr(attr, (struct nlattr *)message.attributes, length, left)
		if (nla_type(attr) == MADCORE_A_DEVICE_INDEX && nla_len(attr) == sizeof(__u32))
			*(__u32 *)nla_data(attr) += first_device;
	EXPECT(send(fd, &message, message.netlink.nlmsg_len, 0) > 0);
	return take_replies(learn);
}

int netlink_step(const struct step *step)
{
	int ret = request(step, false);

	settings_changed |= !ret && step->which == MADCORE_CMD_SETTING_SET;
	return ret;
}

static void move_defaults(bool restore)
{
	for (size_t i = 0; i < parameters.gl_pathc; i++) {
		int file = open(parameters.gl_pathv[i], restore ? O_WRONLY : O_RDONLY);

		EXPECT((restore ? write(file, defaults[i], strlen(defaults[i])) :
				  read(file, defaults[i], sizeof(defaults[i]) - 1)) > 0);
		close(file);
	}
}

/* A limit of 1 would leave later inputs little to find. */
void netlink_end_input(void)
{
	if (settings_changed)
		move_defaults(true);
	settings_changed = false;
}

void netlink_begin(void)
{
	if (!family) {
		struct nl_sock *socket = nl_socket_alloc();

		EXPECT(socket && !genl_connect(socket));
		EXPECT(!nl_socket_set_buffer_size(socket, 1 << 20, 0));
		family = genl_ctrl_resolve(socket, MADCORE_GENL_NAME);
		fd = nl_socket_get_fd(socket);
		EXPECT(family > 0 && !glob(PARAMETERS "*", 0, NULL, &parameters));
		EXPECT(parameters.gl_pathc <= MAX_PARAMETERS);
		move_defaults(false);
	}
	first_device = UINT32_MAX;
	EXPECT(!request(&(struct step){ .which = MADCORE_CMD_PORT_GET, .flags = STEP_DUMP }, true));
	EXPECT(first_device != UINT32_MAX);
}

/* Now and then it leaves an attribute out. */
static void add(struct step *step, enum madcore_attr type, const void *value, size_t size)
{
	struct nlattr *attr = (struct nlattr *)(step->bytes + step->length);

	if (!below(12))
		return;
	*attr = (struct nlattr){ .nla_len = NLA_HDRLEN + size, .nla_type = type };
	memcpy(attr + 1, value, size);
	step->length += NLA_ALIGN(attr->nla_len);
}

static void add_number(struct step *step, enum madcore_attr type, __u32 value, size_t size)
{
	value = htole32(value);
	add(step, type, &value, size);
}

static void add_setting(struct step *step)
{
	const char *name = parameters.gl_pathv[below(parameters.gl_pathc)] + strlen(PARAMETERS);

	add(step, MADCORE_A_NAME, name, strlen(name) + 1);
	if (below(4))
		add_number(step, MADCORE_A_VALUE, ONE_OF(0, 1, 1, 2, 100, UINT32_MAX), 4);
	else
		add(step, MADCORE_A_INHERITED, "", 0);
}

static void add_redirect(struct step *step)
{
	const struct madcore_umad_agent *service = &services[below(SERVICES)];
	struct madcore_target target = some_target();

	add_number(step, MADCORE_A_CLASS, service->mgmt_class, 1);
	add_number(step, MADCORE_A_LID, 1 + below(4), 4);
	add_number(step, MADCORE_A_OUI, service->oui, 4);
	add_number(step, MADCORE_A_REMOTE_QPN, 1, 4);
	if (!below(4))
		add(step, MADCORE_A_GID, target.gid, sizeof(target.gid));
	if (step->which == MADCORE_CMD_REDIRECT_ADD)
		add(step, MADCORE_A_TARGET, &target, sizeof(target));
}

static void add_capture(struct step *step)
{
	add_number(step, MADCORE_A_BUFFER_SIZE, MADCORE_CAPTURE_BUFFER_MIN << below(2), 4);
	add_number(step, MADCORE_A_KINDS, 1 + below(7), 4);
	if (!below(4))
		add_number(step, MADCORE_A_CLASSES, 0x30090381, 1 + below(4));
	if (!below(4))
		add_number(step, MADCORE_A_METHOD, UMAD_METHOD_GET, 1);
	if (!below(4))
		add_number(step, MADCORE_A_ATTRIBUTE, 0x20, 2);
	if (!below(8))
		add_number(step, MADCORE_A_AGENT, below(100), 4);
}

void netlink_scenario(struct input *input)
{
	struct step *step = add_step(input, STEP_NETLINK, 1 + below(MADCORE_CMD_CAPTURE_OPEN));
	enum fuzz_port port = input->steps[0].port % FUZZ_PORTS;
	enum madcore_cmd command = step->which;

	if (command != MADCORE_CMD_INFO_GET && below(8)) {
		add_number(step, MADCORE_A_DEVICE_INDEX, port, 4);
		add_number(step, MADCORE_A_PORT, port != FUZZ_SWITCH, 4);
	}
	if (command == MADCORE_CMD_SETTING_SET)
		add_setting(step);
	else if (command == MADCORE_CMD_REDIRECT_ADD || command == MADCORE_CMD_REDIRECT_DEL)
		add_redirect(step);
	else if (command == MADCORE_CMD_REDIRECT_FLUSH)
		add(step, MADCORE_A_PERMANENT, "", 0);
	else if (command == MADCORE_CMD_CAPTURE_OPEN)
		add_capture(step);
	else if (command != MADCORE_CMD_INFO_GET)
		step->flags = STEP_DUMP;

	/* Traffic for the command to act on. */
	if (command >= MADCORE_CMD_SETTING_SET && below(2))
		wire_scenario(input);
}
