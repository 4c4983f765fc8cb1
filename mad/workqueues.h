/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_MAD_WORKQUEUES_H
#define MADCORE_MAD_WORKQUEUES_H

#include <linux/workqueue.h>

/*
 * Work of one kind may wait for work of another, and under memory pressure a
 * workqueue has only its one rescuer. So each kind has a workqueue to itself.
 */
enum mad_work {
	MAD_WORK_RECEIVE,	/* recv_handler, and send_handler after a response */
	MAD_WORK_DONE,		/* send_handler: sent, or cancelled */
	MAD_WORK_TIMEOUT,	/* send_handler: timed out */
	MAD_WORK_ERROR,		/* send_handler: any other failure */
	MAD_WORK_POLL,		/* completion queues and timers */
	MAD_WORK_KINDS
};

extern struct workqueue_struct *mad_workqueues[MAD_WORK_KINDS];

int mad_workqueues_init(void);
void mad_workqueues_exit(void);
bool mad_on_rescuer(void);

#endif
