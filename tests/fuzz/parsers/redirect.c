// SPDX-License-Identifier: GPL-2.0-only
/* ClassPortInfo: a target that is accepted is unicast, and reads back as it was written. */
#include "redirect/target.h"
#include "support.h"

void fuzz(struct bytes *input)
{
	struct madcore_target given, read, again;
	bool opa = take_byte(input) & 1;
	struct ib_mad mad, reply;

	take_bytes(input, &given, sizeof(given));
	take_bytes(input, &mad, sizeof(mad));

	read = redirect_target_read(&mad.mad_hdr, opa);
	if (redirect_target_is_usable(&read, opa, &(enum mad_event){ 0 }))
		EXPECT(read.qpn && read.qpn < IB_MULTICAST_QPN && read.gid[0] != 0xff &&
		       (opa || read.lid < 0xc000) && read.pkey & 0x7fff);
	reply = mad;
	redirect_target_write(&reply.mad_hdr, opa, &read);
	again = redirect_target_read(&reply.mad_hdr, opa);
	EXPECT(!memcmp(&read, &again, sizeof(read)) && reply.mad_hdr.tid == mad.mad_hdr.tid);

	if (redirect_target_complaint(&given, opa))
		return;
	redirect_target_write(&mad.mad_hdr, opa, &given);
	again = redirect_target_read(&mad.mad_hdr, opa);
	again.flags = given.flags;
	EXPECT(!memcmp(&given, &again, sizeof(given)));
}
