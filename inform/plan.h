/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which records a port should have at the SA, and the next step towards that.
 *
 * The SA sends one Report for each record that matches, and the copies cannot be
 * told from an event that happened twice. So for each kind of Notice a port has
 * either one record for each number in demand, or a single one for any number.
 * Going from one form to the other, it adds before it removes: for a moment an
 * event may come twice, but none is missed.
 *
 * All of this is under port->mutex.
 */
#ifndef MADCORE_INFORM_PLAN_H
#define MADCORE_INFORM_PLAN_H

#include "inform/index.h"

/* For more numbers of one kind than this, the port asks for any number. */
#define INFORM_MAX_NUMBERS	16

bool inform_plan_wants(struct inform_index *index, const struct inform_topic *topic);
struct inform_topic *inform_plan_next(struct inform_index *index, unsigned long first_key);
void inform_plan_tidy(struct inform_index *index);
bool inform_plan_doubt(struct inform_index *index);
bool inform_plan_listed(struct inform_index *index, bool generic, u16 number);
bool inform_plan_audited(struct inform_index *index, bool trust_list);

#endif
