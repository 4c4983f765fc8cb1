// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include "link.h"
#include "ports.h"

#define RECEIVE_SIZE	32768

static struct nl_sock *sock;
static int family = -1;
static char *explanation;

bool link_open(void)
{
	int on = 1, ret;

	if (sock)
		return family >= 0;
	sock = must(nl_socket_alloc());
	ret = genl_connect(sock);
	if (!ret)
		ret = genl_ctrl_resolve(sock, MADCORE_GENL_NAME);
	if (ret < 0 && ret != -NLE_OBJ_NOTFOUND)
		die("cannot use generic netlink: %s", nl_geterror(ret));
	family = ret;

	nl_socket_set_msg_buf_size(sock, RECEIVE_SIZE);
	nl_socket_enable_msg_peek(sock);
	/* Without these, an error only lacks its explanation. */
	if (!setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_CAP_ACK, &on, sizeof(on)))
		setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on));
	return family >= 0;
}

void request_put(struct nl_msg *request, enum madcore_attr type, const void *data, size_t size)
{
	if (nla_put(request, type, size, data))
		die("a request is too long");
}

void request_u32(struct nl_msg *request, enum madcore_attr type, uint32_t value)
{
	request_put(request, type, &value, sizeof(value));
}

struct nl_msg *request_new(enum madcore_cmd command, const struct scope *scope)
{
	struct nl_msg *request;

	if (!link_open())
		die(strcmp(module_origin("ib_core"), "none") ?
		    "the loaded ib_core is not madcore's; see 'madctl status'" :
		    "ib_core is not loaded");
	request = must(nlmsg_alloc());
	must(genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, family, 0, 0, command,
			 MADCORE_GENL_VERSION));
	if (scope && scope->named)
		request_u32(request, MADCORE_A_DEVICE_INDEX, scope->index);
	if (scope && scope->port != ANY_PORT)
		request_u32(request, MADCORE_A_PORT, scope->port);
	return request;
}

void reply_deliver(struct nlattr *first, int length, reply_fn handle, void *context)
{
	struct reply reply = { .first = first, .length = length };

	if (nla_parse(reply.attrs, __MADCORE_A_END - 1, first, length, NULL))
		die("a reply of the kernel is malformed");
	handle(&reply, context);
}

/* Of an acknowledgment, or of the end of a dump. Both start with the error. */
static int outcome(struct nlmsghdr *message)
{
	int size = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	int error = -*(int *)nlmsg_data(message);
	const char *why = strerror(error);
	struct nlattr *text = NULL;

	if (message->nlmsg_flags & NLM_F_ACK_TLVS)
		text = nlmsg_find_attr(message, size, NLMSGERR_ATTR_MSG);
	if (text)
		why = nla_get_string(text);
	else if (error == EPERM)
		why = "that needs CAP_NET_ADMIN in the initial user namespace";
	else if (error == EOPNOTSUPP)
		why = OLDER_LAYER;
	free(explanation);
	explanation = format("%s", why);
	return error;
}

/* Reads one datagram. Returns the outcome of the request, or -1 if that is still to come. */
static int receive(reply_fn handle, void *context)
{
	struct sockaddr_nl sender;
	struct nlmsghdr *message;
	unsigned char *buffer = NULL;
	int left = nl_recv(sock, &sender, &buffer, NULL);
	int error = -1;

	if (left <= 0)
		die("cannot read from netlink: %s", nl_geterror(left));
	for (message = (struct nlmsghdr *)buffer; !sender.nl_pid && nlmsg_ok(message, left);
	     message = nlmsg_next(message, &left)) {
		if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
			error = outcome(message);
		else if (message->nlmsg_type == family && handle)
			reply_deliver(nlmsg_attrdata(message, GENL_HDRLEN),
				      nlmsg_attrlen(message, GENL_HDRLEN), handle, context);
	}
	free(buffer);
	return error;
}

int request_try(struct nl_msg *request, reply_fn handle, void *context)
{
	int ret = nl_send_auto(sock, request);

	nlmsg_free(request);
	if (ret < 0)
		die("cannot write to netlink: %s", nl_geterror(ret));
	do
		ret = receive(handle, context);
	while (ret < 0);
	return ret;
}

const char *request_error(void)
{
	return explanation;
}

void request_run(struct nl_msg *request, const char *purpose, reply_fn handle, void *context)
{
	if (request_try(request, handle, context))
		die("cannot %s: %s", purpose, request_error());
}

void request_dump(struct nl_msg *request, reply_fn handle, void *context)
{
	nlmsg_hdr(request)->nlmsg_flags |= NLM_F_DUMP;
	request_run(request, "read from the MAD layer", handle, context);
}

void dump(enum madcore_cmd command, const struct scope *scope, reply_fn handle, void *context)
{
	request_dump(request_new(command, scope), handle, context);
}

struct nlattr *reply_next(const struct reply *reply, enum madcore_attr type, struct nlattr *last)
{
	struct nlattr *attr = reply->first;
	int left = reply->length;

	if (last) {
		left -= (char *)last - (char *)attr;
		attr = nla_next(last, &left);
	}
	return nla_find(attr, left, type);
}

void reply_nests(const struct reply *reply, enum madcore_attr type, reply_fn handle, void *context)
{
	for (struct nlattr *nest = NULL; (nest = reply_next(reply, type, nest));)
		reply_deliver(nla_data(nest), nla_len(nest), handle, context);
}

__u64 reply_number(const struct reply *reply, enum madcore_attr type)
{
	struct nlattr *attr = reply->attrs[type];

	switch (attr ? nla_len(attr) : 0) {
	case sizeof(uint8_t):
		return nla_get_u8(attr);
	case sizeof(uint16_t):
		return nla_get_u16(attr);
	case sizeof(uint32_t):
		return nla_get_u32(attr);
	case sizeof(__u64):
		return nla_get_u64(attr);
	default:
		return 0;
	}
}

const char *reply_text(const struct reply *reply, enum madcore_attr type)
{
	return reply->attrs[type] ? nla_get_string(reply->attrs[type]) : "";
}

bool reply_has_flag(const struct reply *reply, const char *name)
{
	for (struct nlattr *flag = NULL; (flag = reply_next(reply, MADCORE_A_FLAG, flag));)
		if (!strcmp(nla_get_string(flag), name))
			return true;
	return false;
}

bool reply_matches(const struct reply *reply, enum madcore_attr type, __u64 wanted)
{
	return wanted == ANY || (reply->attrs[type] && reply_number(reply, type) == wanted);
}
