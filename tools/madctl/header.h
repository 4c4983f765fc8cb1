/* SPDX-License-Identifier: GPL-2.0-only */
/* A MAD's header and its destination, in words. Each text is to be freed. */
#ifndef MADCTL_HEADER_H
#define MADCTL_HEADER_H

#include <infiniband/umad_types.h>

#include "link.h"
#include "output.h"

/* Without the direction bit of a directed route. */
uint16_t status_of(const struct umad_hdr *hdr);
/* For a status that is not 0. */
char *status_text(const struct umad_hdr *hdr);
/* As smpquery -D takes it. @ports starts at the first hop. */
char *route_text(const uint8_t *ports, int hops);
/* "lid 7", "lid 7 gid fe80::1" or "path 0,1,5". */
char *destination_text(const struct reply *reply);

/* The class, the method and the attribute. */
void put_operation(json_object *record, uint8_t class, uint8_t method, uint16_t attribute);
void put_header(json_object *record, const struct umad_hdr *hdr);
void put_destination(json_object *record, const struct reply *reply);

#endif
