// SPDX-License-Identifier: GPL-2.0-only
/* Directed routes: a hop changes the hop pointer and one return port, and nothing else. */
#include <rdma/opa_smi.h>

#include "smi/route.h"
#include "support.h"

static void restore_return_port(u8 *after, const u8 *before, u8 hop, u8 ingress)
{
	if (hop < IB_SMP_MAX_PATH_HOPS && after[hop] == ingress)
		after[hop] = before[hop];
}

void fuzz(struct bytes *input)
{
	u8 kind = take_byte(input), ingress = take_byte(input), egress = 0;
	const struct smi_node node = {
		.is_switch = kind & 1,
		.opa = kind & 2,
		.has_sma = kind & 4,
		.port = 1 + (kind >> 4 & 1),
		.num_ports = 2 + (kind >> 5),
	};
	bool sending = kind & 8;
	struct ib_smp before, smp;
	enum smi_verdict verdict;

	take_bytes(input, &before, sizeof(before));
	smp = before;
	verdict = sending ? smi_route_send(&node, (void *)&smp, &egress) :
			    smi_route_receive(&node, (void *)&smp, ingress, &egress);

	EXPECT(egress <= node.num_ports && (node.is_switch || !egress));
	/* An adapter forwards nothing. */
	EXPECT(sending || node.is_switch || verdict != SMI_WIRE);
	if (verdict != SMI_DISCARD) {
		int moved = smp.hop_ptr - before.hop_ptr;

		EXPECT(!moved || moved == (ib_get_smp_direction(&smp) ? -1 : 1));
		EXPECT(!moved || smp.hop_cnt < IB_SMP_MAX_PATH_HOPS);
		smp.hop_ptr = before.hop_ptr;
	}
	if (verdict != SMI_DISCARD && !sending) {
		restore_return_port(smp.return_path, before.return_path, smp.hop_ptr, ingress);
		if (node.opa)
			restore_return_port(((struct opa_smp *)&smp)->route.dr.return_path,
					    ((struct opa_smp *)&before)->route.dr.return_path,
					    smp.hop_ptr, ingress);
	}
	EXPECT(!memcmp(&smp, &before, sizeof(smp)));
}
