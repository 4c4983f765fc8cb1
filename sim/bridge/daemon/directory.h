/* SPDX-License-Identifier: GPL-2.0-only */
/* Where in the fabric the software HCAs are. Any thread may ask. */
#ifndef BRIDGE_DIRECTORY_H
#define BRIDGE_DIRECTORY_H

#include "ibsim.h"

/**
 * struct whereabouts - how to reach one software HCA; all zero for none
 * @guid: its port GUID
 * @lid: its base LID, or 0
 * @lmc: its LMC
 * @last_hop: the number of the port at the other end of its cable
 */
struct whereabouts {
	__be64 guid;
	__u16 lid;
	__u8 lmc;
	__u8 last_hop;
};

void directory_set(unsigned int index, const struct whereabouts *where);
bool directory_has_guid(__be64 guid);
bool directory_has_lid(__u16 lid);
bool directory_has_last_hop(__u8 port);
unsigned int directory_lids(__u16 lids[IBSIM_MAX_CLIENTS]);

#endif
