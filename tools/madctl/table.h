/* SPDX-License-Identifier: GPL-2.0-only */
/* Columns as wide as their widest cell. */
#ifndef MADCTL_TABLE_H
#define MADCTL_TABLE_H

#include "madctl.h"

/* Starts zeroed. */
struct table {
	struct column *columns;
	size_t num_columns;
	char **cells;
	size_t num_cells;
};

/* Adds columns: titles with a space after each, and a '>' before those set to the right. */
void table_columns(struct table *table, const char *titles);
/* The next cell, row by row. It is escaped, and an empty one shows as '-'. */
[[gnu::format(printf, 2, 3)]] void table_cell(struct table *table, const char *format, ...);
/* The same, but takes over @text. */
void table_take(struct table *table, char *text);
/* Also frees it. */
void table_print(struct table *table, FILE *to);

/* Appends @item to the comma-separated *@list, which may be NULL, and frees @item. */
void join(char **list, char *item);

#endif
