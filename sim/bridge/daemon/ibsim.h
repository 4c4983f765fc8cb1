/* SPDX-License-Identifier: GPL-2.0-only */
/* A client of ibsim. Functions that return int give 0 or a negative errno. */
#ifndef BRIDGE_IBSIM_H
#define BRIDGE_IBSIM_H

#include "mad.h"

#define IBSIM_MAX_CLIENTS	10
#define IBSIM_NODE_ID_SIZE	32

struct ibsim {
	int control;
	int data;
	unsigned int slot;
};

/**
 * struct ibsim_packet - a MAD on its way through ibsim
 * @slid: source LID
 * @dlid: destination LID; permissive for a directed route
 * @cookie: not 0. It comes back in an answer, and reaches any other receiver.
 *	Traps, which ibsim itself makes, have 0.
 * @bounced: it could not be delivered, and has come back to its sender
 * @mad: ibsim overwrites the top of a request's TID
 */
struct ibsim_packet {
	__u16 slid;
	__u16 dlid;
	__u32 cookie;
	bool bounced;
	struct mad mad;
};

int ibsim_attach(struct ibsim *sim, unsigned int index, const char *node);
void ibsim_detach(struct ibsim *sim);
void ibsim_close(struct ibsim *sim);
int ibsim_set_is_sm(struct ibsim *sim, bool is_sm);
int ibsim_send(struct ibsim *sim, const struct ibsim_packet *packet);
bool ibsim_receive(struct ibsim *sim, struct ibsim_packet *packet);
bool ibsim_may_answer(const struct mad *mad);

#endif
