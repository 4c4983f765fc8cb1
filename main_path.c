// SPDX-License-Identifier: GPL-2.0-only
/*
 * The files that every MAD passes through, compiled as one unit so that the compiler can
 * inline across them, as in kernel/sched/build_policy.c. Each also compiles by itself.
 *
 * The entry points of the path are marked __flatten, and what is rare in it noinline.
 */
#include "lib/timer_wheel.c"
#include "port/address.c"
#include "port/sq.c"
#include "port/rq.c"
#include "port/recv_buf.c"
#include "port/poller.c"
#include "mad/owner.c"
#include "mad/stats.c"
#include "mad/match.c"
#include "mad/delivery.c"
#include "mad/flow.c"
#include "mad/transaction.c"
#include "mad/mux.c"
#include "rmpp/packet.c"
#include "rmpp/receiver.c"
#include "rmpp/reassembly.c"
#include "sa/pacer.c"
#include "sa/path_group.c"
#include "agent/share.c"
#include "agent/retry.c"
#include "agent/response.c"
#include "agent/post.c"
#include "agent/receive.c"
