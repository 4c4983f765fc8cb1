/* SPDX-License-Identifier: GPL-2.0-only */
/* SMPs whose route ends at the port that they are posted on. */
#ifndef MADCORE_SMI_LOCAL_H
#define MADCORE_SMI_LOCAL_H

#include "mad/send_buf.h"
#include "port/port.h"
#include "port/recv_buf.h"

struct mad_recv *smi_process_local(struct mad_port *port, const struct mad_send *send);

#endif
