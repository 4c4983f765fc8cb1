/* SPDX-License-Identifier: GPL-2.0-only */
/* Capture files: pcap, with each packet as an ERF record of the InfiniBand type. */
#ifndef MADCTL_ERF_H
#define MADCTL_ERF_H

#include <madcore/netlink.h>

#include "madctl.h"

struct erf_file;

/* "-" is the standard output. These die if they fail. */
struct erf_file *erf_open(const char *path);
/* @missed packets have been counted since the last one was written. */
void erf_write(struct erf_file *file, const struct madcore_packet *packet, __u64 missed);
void erf_flush(struct erf_file *file);
void erf_close(struct erf_file *file);

static inline const uint8_t *packet_mad(const struct madcore_packet *packet)
{
	return (const uint8_t *)packet + packet->mad_offset;
}

#endif
