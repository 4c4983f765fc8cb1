/* SPDX-License-Identifier: GPL-2.0-only */
/* A queue that is left only at its front, and so needs one pointer per item. */
#ifndef MADCORE_LIB_FIFO_H
#define MADCORE_LIB_FIFO_H

#include <linux/stddef.h>
#include <linux/types.h>

struct mad_link {
	struct mad_link *next;
};

struct mad_fifo {
	struct mad_link *first;
	struct mad_link **end;
};

static inline void mad_fifo_init(struct mad_fifo *fifo)
{
	fifo->first = NULL;
	fifo->end = &fifo->first;
}

static inline void mad_fifo_add(struct mad_fifo *fifo, struct mad_link *link)
{
	link->next = NULL;
	*fifo->end = link;
	fifo->end = &link->next;
}

/* NULL if it is empty. */
static inline struct mad_link *mad_fifo_take(struct mad_fifo *fifo)
{
	struct mad_link *link = fifo->first;

	if (link)
		fifo->first = link->next;
	if (!fifo->first)
		fifo->end = &fifo->first;
	return link;
}

/* Returns the first of the whole chain. */
static inline struct mad_link *mad_fifo_take_all(struct mad_fifo *fifo)
{
	struct mad_link *first = fifo->first;

	mad_fifo_init(fifo);
	return first;
}

#endif
