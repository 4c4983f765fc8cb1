// SPDX-License-Identifier: GPL-2.0-only
/* This bounds a time from above, so it needs a guest whose clock counts instructions. */
#include "parity.h"

#define FAR_MS		30000
#define LATE_JIFFIES	4

static unsigned int pause_ms;
module_param(pause_ms, uint, 0644);
MODULE_PARM_DESC(pause_ms, "Between the two requests of near_and_far_deadline");

static void near_and_far_deadline(void)
{
	struct hca *hca = HCA();
	struct client *hasty = CLIENT(hca);
	unsigned long posted;
	struct send *near;

	POST(CLIENT(hca), .timeout_ms = FAR_MS);
	usleep_range(pause_ms * USEC_PER_MSEC, (pause_ms + 1) * USEC_PER_MSEC);

	posted = jiffies;
	near = POST(hasty, .timeout_ms = SHORT_MS);
	EXPECT_EQ(send_status(near), IB_WC_RESP_TIMEOUT_ERR);
	test_row("it took %u ms", jiffies_to_msecs(near->done_time - posted));
	EXPECT(near->done_time - posted <= msecs_to_jiffies(SHORT_MS) + LATE_JIFFIES);
}

const struct test deadline_tests[] = {
	TEST(near_and_far_deadline, "timeouts", "a far deadline does not delay a near one"),
	{}
};
