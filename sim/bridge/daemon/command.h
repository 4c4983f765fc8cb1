/* SPDX-License-Identifier: GPL-2.0-only */
/* What a running bridge can be told to do. */
#ifndef BRIDGE_COMMAND_H
#define BRIDGE_COMMAND_H

#include <stdbool.h>
#include <stdio.h>

#define COMMAND_MAX_WORDS	6

void command_usage(FILE *out);
bool command_is_known(int count, char **words);
bool command_run(int count, char **words, FILE *out);

#endif
