// SPDX-License-Identifier: GPL-2.0-only
/* ClassPortInfo: a target that is accepted is unicast, and reads back as it was written. */
#include "redirect/class_port_info.h"
#include "support.h"

void fuzz(struct bytes *input)
{
	struct madcore_target given, read, again;
	bool opa = take_byte(input) & 1;
	struct ib_mad mad, reply;

	take_bytes(input, &given, sizeof(given));
	take_bytes(input, &mad, sizeof(mad));

	read = mad_redirect_target_read(&mad.mad_hdr, opa);
	if (mad_redirect_target_is_usable(&read, opa, &(enum mad_stat){ 0 }))
		EXPECT(read.qpn && read.qpn < IB_MULTICAST_QPN && read.gid[0] != 0xff &&
		       (opa || read.lid < 0xc000) && read.pkey & 0x7fff);
	reply = mad;
	mad_redirect_target_write(&reply.mad_hdr, opa, &read);
	again = mad_redirect_target_read(&reply.mad_hdr, opa);
	EXPECT(!memcmp(&read, &again, sizeof(read)) && reply.mad_hdr.tid == mad.mad_hdr.tid);

	if (mad_redirect_target_validate(&given, opa))
		return;
	mad_redirect_target_write(&mad.mad_hdr, opa, &given);
	again = mad_redirect_target_read(&mad.mad_hdr, opa);
	again.flags = given.flags;
	EXPECT(!memcmp(&given, &again, sizeof(given)));
}
