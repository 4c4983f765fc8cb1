/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef TEST_TENANT_H
#define TEST_TENANT_H

/* If CGROUP is set, joins that folder as uid 1000, with no page left to fault in. */
void become_tenant(void);
/* Prints "ready", and waits to be killed. */
void stay(void);

#endif
