/* SPDX-License-Identifier: GPL-2.0-only */
/* What agents and offers both have: an owner and a claim. */
#ifndef MADCTL_OWNER_H
#define MADCTL_OWNER_H

#include "link.h"
#include "output.h"

/* "opensm[412]", "[ib_cm]" or "[ib_core] replier", unescaped; to free. */
char *owner_text(const struct reply *reply);
void put_owner(json_object *record, const struct reply *reply);
/* The same in JSON; in text, owner_text() and the uid. */
void put_owner_briefly(json_object *record, const struct reply *reply);

/* Comma-separated, or NULL; to free. */
char *claimed_methods(const struct reply *reply);
char *claimed_attributes(const struct reply *reply);
void put_claim(json_object *record, const struct reply *reply);

#endif
