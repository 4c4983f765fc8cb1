/* SPDX-License-Identifier: GPL-2.0-only */
/* The driver's process_mad gets the first look at every MAD from the wire. */
#ifndef MADCORE_MAD_DRIVER_H
#define MADCORE_MAD_DRIVER_H

#include "mad/qp.h"
#include "mad/recv_buf.h"

enum mad_driver_verdict {
	MAD_DRIVER_PASSED,
	MAD_DRIVER_FAILED,	/* agents still get it, but no error reply goes out */
	MAD_DRIVER_CONSUMED,
	MAD_DRIVER_REPLIED,	/* the reply has replaced the MAD */
};

struct mad_driver_result {
	enum mad_driver_verdict verdict;
	u16 reply_pkey_index;
	unsigned int reply_length;
};

struct mad_driver_result mad_driver_offer(struct mad_qp *qp, struct mad_recv *recv);

#endif
