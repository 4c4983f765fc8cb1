// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <wchar.h>

#include "table.h"
#include "text.h"

/* A longer cell pushes the rest of its own row aside, instead of widening every row. */
#define WIDEST	40

struct column {
	int width;
	bool right;
};

static int width_of(const char *text)
{
	mbstate_t state = {};
	size_t left = strlen(text), length;
	int width = 0;
	wchar_t wide;

	for (; left; text += length, left -= length) {
		length = mbrtowc(&wide, text, left, &state);
		if (length > left)
			return width + left;
		width += wcwidth(wide);
	}
	return width;
}

void table_take(struct table *table, char *text)
{
	char **cell = append(&table->cells, &table->num_cells, sizeof(*cell));

	*cell = text_for_terminal(text && *text ? text : "-");
	free(text);
}

void table_cell(struct table *table, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	table_take(table, must(vasprintf(&text, format, args) < 0 ? NULL : text));
	va_end(args);
}

void table_columns(struct table *table, const char *titles)
{
	for (int length; *titles; titles += length + 1) {
		struct column *column = append(&table->columns, &table->num_columns,
					       sizeof(*column));

		column->right = *titles == '>';
		titles += column->right;
		length = strcspn(titles, " ");
		table_cell(table, "%.*s", length, titles);
	}
}

void table_print(struct table *table, FILE *to)
{
	for (size_t i = 0; i < table->num_cells; i++) {
		struct column *column = &table->columns[i % table->num_columns];
		int width = width_of(table->cells[i]);

		if (width > column->width && width <= WIDEST)
			column->width = width;
	}
	for (size_t i = 0; i < table->num_cells; i++) {
		const struct column *column = &table->columns[i % table->num_columns];
		bool last = (i + 1) % table->num_columns == 0;
		int width = width_of(table->cells[i]);
		int gap = width < column->width ? column->width - width : 0;

		fprintf(to, "%*s%s%*s%s", column->right ? gap : 0, "", table->cells[i],
			column->right || last ? 0 : gap, "", last ? "\n" : "  ");
		free(table->cells[i]);
	}
	free(table->cells);
	free(table->columns);
}

void join(char **list, char *item)
{
	char *joined = format("%s%s%s", *list ?: "", *list ? "," : "", item);

	free(*list);
	free(item);
	*list = joined;
}
