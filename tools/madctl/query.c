// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <poll.h>
#include <unistd.h>

#include "output.h"
#include "query.h"

#define ATTEMPTS		3
/* The kernel reports each timeout, unless its send queue stands still. */
#define GRACE_MS		500
#define SA_WELL_KNOWN_GUID	2
#define NODE_RECORD_LID		0x001ULL
#define NODE_RECORD_PORT_GUID	0x100ULL

struct packet {
	struct ib_user_mad hdr;
	struct umad_sa_packet mad;
};

int query_open_umad(const struct port *port)
{
	char *path = port_umad_device(port);
	int fd = path ? open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC) : -1;

	if (!path)
		errno = ENODEV;
	free(path);
	return fd;
}

static struct packet packet_to_sm(const struct port *port, uint8_t class, uint16_t attribute,
				  unsigned int ms)
{
	bool is_sa = class == UMAD_CLASS_SUBN_ADM, full;
	__be64 guid = htobe64(SA_WELL_KNOWN_GUID);
	struct packet packet = {
		.hdr.timeout_ms = ms / ATTEMPTS,
		.hdr.retries = ATTEMPTS - 1,
		.hdr.addr.lid = htobe16(port->sm_lid),
		.mad.mad_hdr = {
			.base_version = UMAD_BASE_VERSION,
			.mgmt_class = class,
			.class_version = is_sa ? UMAD_SA_CLASS_VERSION : 1,
			.method = UMAD_METHOD_GET,
			.tid = htobe64(1),
			.attr_id = htobe16(attribute),
		},
	};

	if (!is_sa)
		return packet;
	packet.hdr.addr.qpn = htobe32(1);
	packet.hdr.addr.qkey = htobe32(UMAD_QKEY);
	packet.hdr.addr.sl = port_number(port, "sm_sl");
	packet.hdr.addr.pkey_index = port_default_pkey(port, &full);
	packet.hdr.addr.grh_present = port->needs_grh;
	port_gid(port, packet.hdr.addr.gid);
	memcpy(packet.hdr.addr.gid + sizeof(guid), &guid, sizeof(guid));
	return packet;
}

static void query_send(struct query *query, const struct port *port, struct packet *packet)
{
	uint8_t class = packet->mad.mad_hdr.mgmt_class;
	struct umad_reg_attr agent = {
		.mgmt_class = class,
		.mgmt_class_version = packet->mad.mad_hdr.class_version,
		.rmpp_version = class == UMAD_CLASS_SUBN_ADM,
	};

	*query = (struct query){ .fd = query_open_umad(port) };
	if (query->fd >= 0 && !umad_register2(query->fd, &agent, &packet->hdr.agent_id)) {
		query->sent_us = monotonic_us();
		query->pending = write(query->fd, packet, sizeof(*packet)) > 0;
	}
	if (query->pending)
		return;
	query->error = errno;
	if (query->fd >= 0)
		close(query->fd);
}

void query_sm_info(struct query *query, const struct port *port, unsigned int ms)
{
	struct packet packet = packet_to_sm(port, UMAD_CLASS_SUBN_LID_ROUTED, UMAD_SM_ATTR_SM_INFO,
					    ms);

	query_send(query, port, &packet);
}

void query_sa_info(struct query *query, const struct port *port, unsigned int ms)
{
	struct packet packet = packet_to_sm(port, UMAD_CLASS_SUBN_ADM, UMAD_ATTR_CLASS_PORT_INFO,
					    ms);

	query_send(query, port, &packet);
}

void query_nodes(struct query *query, const struct port *port, uint32_t lid, __u64 guid,
		 unsigned int ms)
{
	struct packet packet = packet_to_sm(port, UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_NODE_REC, ms);
	struct node_record wanted = { .lid = htobe16(lid), .port_guid = htobe64(guid) };

	packet.mad.mad_hdr.method = UMAD_SA_METHOD_GET_TABLE;
	packet.mad.comp_mask = htobe64(lid ? NODE_RECORD_LID : guid ? NODE_RECORD_PORT_GUID : 0);
	memcpy(packet.mad.data, &wanted, sizeof(wanted));
	query_send(query, port, &packet);
}

static void query_end(struct query *query, int error)
{
	query->pending = false;
	query->error = error;
	close(query->fd);
	if (error)
		query_free(query);
}

static void query_read(struct query *query)
{
	struct packet *packet = must(malloc(sizeof(*packet)));
	ssize_t size = read(query->fd, packet, sizeof(*packet));

	query->took_us = monotonic_us() - query->sent_us;
	if (size < 0 && errno == ENOSPC) {
		size = packet->hdr.length;
		packet = must(realloc(packet, size));
		size = read(query->fd, packet, size);
	}
	query->packet = packet;
	query->length = size - sizeof(packet->hdr);
	query_end(query, size < 0 ? errno : (int)packet->hdr.status);
}

void queries_wait(struct query *queries, size_t count, unsigned int ms)
{
	struct pollfd *fds = must(calloc(count + 1, sizeof(*fds)));
	__u64 deadline = monotonic_us() + (ms + GRACE_MS) * 1000ULL, now;
	bool pending = true;

	while (pending && (now = monotonic_us()) < deadline) {
		pending = false;
		for (size_t i = 0; i < count; i++) {
			fds[i] = (struct pollfd){ queries[i].pending ? queries[i].fd : -1,
						  POLLIN, 0 };
			pending |= queries[i].pending;
		}
		poll(fds, count, pending ? (deadline - now) / 1000 + 1 : 0);
		for (size_t i = 0; i < count; i++)
			if (fds[i].revents)
				query_read(&queries[i]);
	}
	for (size_t i = 0; i < count; i++)
		if (queries[i].pending)
			query_end(&queries[i], ETIMEDOUT);
	free(fds);
}

const struct umad_hdr *query_answer(const struct query *query)
{
	return query->packet ? &((struct packet *)query->packet)->mad.mad_hdr : NULL;
}

bool query_succeeded(const struct query *query)
{
	return query->packet && !query_answer(query)->status;
}

const struct node_record *query_node(const struct query *query, size_t index)
{
	const struct umad_sa_packet *mad = (const void *)query_answer(query);
	size_t stride, offset;

	if (!query_succeeded(query) || query->length < offsetof(typeof(*mad), data))
		return NULL;
	stride = be16toh(mad->attr_offset) * sizeof(__u64);
	offset = offsetof(typeof(*mad), data) + index * stride;
	if (stride < sizeof(struct node_record) || offset + stride > query->length)
		return NULL;
	return (const void *)((const char *)mad + offset);
}

void query_free(struct query *query)
{
	free(query->packet);
	query->packet = NULL;
}
