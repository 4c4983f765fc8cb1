// SPDX-License-Identifier: GPL-2.0-only
/*
 * The layer sees no link or transport header, so they are made here from what it
 * knows. ERF is the one wrapping of InfiniBand in pcap that has room for more:
 * its interface number tells received (0), sent (1) and dropped (2) apart.
 */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <pcap/pcap.h>
#include <sys/stat.h>
#include <unistd.h>

#include "erf.h"
#include "output.h"

#define ERF_TYPE_INFINIBAND	21
#define ERF_VARYING_LENGTH	0x04
#define ERF_RECEIVE_ERROR	0x10

#define ERF_SIZE	16
#define LRH_SIZE	8
#define GRH_SIZE	40
#define BTH_SIZE	12
#define DETH_SIZE	8
#define MAD_SIZE	256
#define ICRC_SIZE	4
#define VCRC_SIZE	2
#define FRAME_SIZE_MAX	(MADCORE_PACKET_SIZE_MAX + 128)

#define VL_MANAGEMENT		15
#define NEXT_IS_BTH		2
#define NEXT_IS_GRH		3
#define GRH_VERSION		6
#define GRH_NEXT_IS_BTH		0x1b
#define OPCODE_UD_SEND_ONLY	0x64
#define LID_PERMISSIVE		0xffff

struct erf_file {
	const char *path;
	pcap_t *pcap;
	pcap_dumper_t *dumper;
};

/* Packets carry keys, so only the owner may read a file, even one that existed. */
static FILE *open_private(const char *path)
{
	struct stat status;
	int fd;

	if (!strcmp(path, "-"))
		fd = dup(STDOUT_FILENO);
	else
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		die("cannot create '%s': %s", path, strerror(errno));
	if (strcmp(path, "-") && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    status.st_mode & 0077 && fchmod(fd, status.st_mode & 0700))
		say("others may be able to read '%s': %s", path, strerror(errno));
	return must(fdopen(fd, "w"));
}

struct erf_file *erf_open(const char *path)
{
	struct erf_file *file = must(malloc(sizeof(*file)));

	file->path = path;
	file->pcap = must(pcap_open_dead(DLT_ERF, FRAME_SIZE_MAX));
	file->dumper = pcap_dump_fopen(file->pcap, open_private(path));
	if (!file->dumper)
		die("cannot write '%s': %s", path, pcap_geterr(file->pcap));
	erf_flush(file);
	return file;
}

void erf_flush(struct erf_file *file)
{
	if (pcap_dump_flush(file->dumper) || ferror(pcap_dump_file(file->dumper)))
		die("cannot write '%s': %s", file->path, strerror(errno));
}

void erf_close(struct erf_file *file)
{
	erf_flush(file);
	pcap_dump_close(file->dumper);
	pcap_close(file->pcap);
	free(file);
}

/* The lowest @size bytes of @value, the highest first. */
static uint8_t *put(uint8_t *at, uint32_t value, int size)
{
	while (size--)
		*at++ = value >> 8 * size;
	return at;
}

static uint8_t *put_erf(uint8_t *at, const struct madcore_packet *packet, __u64 missed,
			size_t size)
{
	__u64 fraction = (packet->time_ns % NS_PER_S << 32) / NS_PER_S;
	__u64 time = htole64(packet->time_ns / NS_PER_S << 32 | fraction);
	uint8_t error = packet->kind == MADCORE_PACKET_DROPPED ? ERF_RECEIVE_ERROR : 0;

	at = mempcpy(at, &time, sizeof(time));
	at = put(at, ERF_TYPE_INFINIBAND, 1);
	at = put(at, (packet->kind & 3) | ERF_VARYING_LENGTH | error, 1);
	at = put(at, ERF_SIZE + size, 2);
	at = put(at, missed < UINT16_MAX ? missed : UINT16_MAX, 2);
	return put(at, size, 2);
}

/* @payload runs from the BTH to the ICRC. */
static uint8_t *put_routing(uint8_t *at, const struct madcore_packet *packet, size_t payload)
{
	bool sent = packet->kind == MADCORE_PACKET_SENT;
	/* A route that is directed all the way has no LID at either end. */
	uint32_t local = packet->remote_lid == LID_PERMISSIVE ? LID_PERMISSIVE : packet->local_lid;

	at = put(at, packet->local_qpn ? 0 : VL_MANAGEMENT << 4, 1);
	at = put(at, packet->sl << 4 | (packet->has_grh ? NEXT_IS_GRH : NEXT_IS_BTH), 1);
	at = put(at, sent ? packet->remote_lid : local, 2);
	at = put(at, (LRH_SIZE + (packet->has_grh ? GRH_SIZE : 0) + payload) / 4, 2);
	at = put(at, sent ? local : packet->remote_lid, 2);
	if (!packet->has_grh)
		return at;

	memcpy(at, packet->grh, GRH_SIZE);
	at[0] = GRH_VERSION << 4 | (at[0] & 0xf);
	put(put(at + 4, payload, 2), GRH_NEXT_IS_BTH, 1);
	return at + GRH_SIZE;
}

static uint8_t *put_transport(uint8_t *at, const struct madcore_packet *packet)
{
	bool sent = packet->kind == MADCORE_PACKET_SENT;

	at = put(at, OPCODE_UD_SEND_ONLY << 8, 2);
	at = put(at, packet->pkey, 2);
	at = put(at, sent ? packet->remote_qpn : packet->local_qpn, 4);
	at = put(at, 0, 4);	/* the PSN */
	at = put(at, packet->qkey, 4);
	return put(at, sent ? packet->local_qpn : packet->remote_qpn, 4);
}

/* The CRCs are zero, and so is what is left of a MAD of which the layer has only a part. */
void erf_write(struct erf_file *file, const struct madcore_packet *packet, __u64 missed)
{
	size_t mad_size = packet->mad_length < MAD_SIZE ? MAD_SIZE : (packet->mad_length + 3) & ~3;
	size_t payload = BTH_SIZE + DETH_SIZE + mad_size + ICRC_SIZE;
	size_t size = LRH_SIZE + (packet->has_grh ? GRH_SIZE : 0) + payload + VCRC_SIZE;
	struct pcap_pkthdr header = {
		.ts = { packet->time_ns / NS_PER_S, packet->time_ns % NS_PER_S / 1000 },
		.caplen = ERF_SIZE + size,
		.len = ERF_SIZE + size,
	};
	uint8_t frame[FRAME_SIZE_MAX], *at;

	memset(frame, 0, header.len);
	at = put_erf(frame, packet, missed, size);
	at = put_routing(at, packet, payload);
	at = put_transport(at, packet);
	memcpy(at, packet_mad(packet), packet->mad_length);
	pcap_dump((u_char *)file->dumper, &header, frame);
}
