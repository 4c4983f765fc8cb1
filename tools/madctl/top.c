// SPDX-License-Identifier: GPL-2.0-only
/* stats, again and again: full screen on a terminal, and frame after frame elsewhere. */
#include <curses.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

#include "args.h"
#include "ports.h"
#include "snapshot.h"

#define SHORTEST_INTERVAL	0.1
#define LONGEST_INTERVAL	3600
/* The agents come last and are cut off by the screen, so the destinations must leave room. */
#define DESTINATIONS_SHOWN	5
#define SCROLL_STEP		8

struct view {
	struct selection selection;
	struct snapshot now, before;
	double taken;		/* when @now was */
	double seconds;		/* since @before; 0 in the first frame */
	bool totals;
	int first_line, first_column;
};

static double clock_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static void advance(struct view *view)
{
	double time = clock_seconds();

	snapshot_free(&view->before);
	view->before = view->now;
	snapshot_take(&view->now, &view->selection);
	view->seconds = view->taken ? time - view->taken : 0;
	view->taken = time;
}

static int busiest_first(const void *a, const void *b)
{
	__u64 left = row_activity(a), right = row_activity(b);

	return left == right ? compare_rows(a, b) : left < right ? 1 : -1;
}

/* A port's sum falls when an agent takes its own QP away. */
static __u64 *difference(const struct row *row, const struct rows *before)
{
	__u64 *figures = must(calloc(catalogue_size, sizeof(*figures)));
	const struct row *old = NULL;

	if (before && before->count)
		old = bsearch(row, before->at, before->count, sizeof(*row), compare_rows);
	for (size_t i = 0; i < catalogue_size; i++)
		if (!old || row->figures[i] > old->figures[i])
			figures[i] = row->figures[i] - (old ? old->figures[i] : 0);
	return figures;
}

static void print_section(FILE *to, const struct view *view, enum section section, double seconds)
{
	const struct rows *now = &view->now.sections[section];
	const struct rows *before = seconds ? &view->before.sections[section] : NULL;
	struct rows shown = *now;

	if (!view->selection.sections[section])
		return;
	fputc('\n', to);
	if (section >= SECTION_TIMEOUTS) {
		if (shown.count > DESTINATIONS_SHOWN && view->selection.sections[SECTION_AGENTS])
			shown.count = DESTINATIONS_SHOWN;
		report_section(to, section, &shown, 0);
		return;
	}

	shown.at = must(calloc(now->count + 1, sizeof(*shown.at)));
	for (size_t i = 0; i < now->count; i++) {
		shown.at[i] = now->at[i];
		shown.at[i].figures = difference(&now->at[i], before);
	}
	if (section != SECTION_PORTS)
		qsort(shown.at, shown.count, sizeof(*shown.at), busiest_first);
	report_section(to, section, &shown, seconds);
	for (size_t i = 0; i < shown.count; i++)
		free(shown.at[i].figures);
	free(shown.at);
}

static void print_frame(FILE *to, const struct view *view, const char *keys)
{
	double seconds = view->totals ? 0 : view->seconds;

	if (seconds)
		fprintf(to, "Per second, over %.1f s%s\n", seconds, keys);
	else
		fprintf(to, "Totals%s\n", keys);
	print_section(to, view, SECTION_PORTS, seconds);
	print_section(to, view, SECTION_CLASSES, seconds);
	print_section(to, view, SECTION_TIMEOUTS, seconds);
	print_section(to, view, SECTION_SOURCES, seconds);
	print_section(to, view, SECTION_AGENTS, seconds);
}

/* As much of @line, from @column on, as the screen has room for. */
static void draw_line(int y, const char *line, int column)
{
	mbstate_t state = {};
	int x = -column;
	wchar_t wide;

	move(y, 0);
	for (size_t left = strlen(line), length; left; line += length, left -= length) {
		length = mbrtowc(&wide, line, left, &state);
		if (length > left || x + wcwidth(wide) > COLS)
			break;
		if (x >= 0)
			addnstr(line, length);
		x += wcwidth(wide);
	}
}

static void draw(const struct view *view)
{
	char *frame, *rest, *line;
	size_t size;
	FILE *to = must(open_memstream(&frame, &size));

	print_frame(to, view, "    q: quit  t: totals or rates  arrows: scroll");
	rest = must(fclose(to) ? NULL : frame);

	erase();
	draw_line(0, strsep(&rest, "\n"), 0);
	for (int y = 1 - view->first_line; y < LINES && (line = strsep(&rest, "\n")); y++) {
		attrset(strncmp(line, "PORT ", strlen("PORT ")) ? A_NORMAL : A_REVERSE);
		if (y > 0)
			draw_line(y, line, view->first_column);
	}
	attrset(A_NORMAL);
	refresh();
	free(frame);
}

/* Returns false to quit. */
static bool obey_keys(struct view *view, double until)
{
	struct pollfd input = { .fd = STDIN_FILENO };

	for (double left; (left = until - clock_seconds()) > 0;) {
		draw(view);
		timeout(left * 1000 + 1);
		switch (getch()) {
		case ERR:
			/* Reading a terminal that has hung up fails at once, for ever. */
			return poll(&input, 1, 0) <= 0;
		case 'q':
			return false;
		case 't':
			view->totals = !view->totals;
			break;
		case KEY_DOWN:
			view->first_line++;
			break;
		case KEY_UP:
			view->first_line -= view->first_line > 0;
			break;
		case KEY_RIGHT:
			view->first_column += SCROLL_STEP;
			break;
		case KEY_LEFT:
			view->first_column -= view->first_column ? SCROLL_STEP : 0;
			break;
		}
	}
	return true;
}

/* False if the output is not a terminal that curses can drive. */
static bool open_screen(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !newterm(NULL, stdout, stdin))
		return false;
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);
	return true;
}

static void close_screen(void)
{
	endwin();
}

static double parse_interval(const char *text)
{
	char *rest;
	double seconds = strtod(text, &rest);

	if (*rest || !(seconds >= SHORTEST_INTERVAL && seconds <= LONGEST_INTERVAL))
		bad_usage("interval '%s' is not a number of seconds from %g to %d", text,
			  SHORTEST_INTERVAL, LONGEST_INTERVAL);
	return seconds;
}

static void run_top(char **words)
{
	const char *interval_text = NULL, *count = NULL;
	struct view view = {};
	__u64 frames;
	double interval;
	bool on_screen;

	if (options.json)
		bad_usage("'-j' is not for top; stats has the same figures");
	parse_selection(words, &view.selection, &interval_text, &count);
	interval = parse_interval(interval_text ?: "1");
	frames = parse_optional("count", count, 1, UINT32_MAX, UINT64_MAX);
	view.selection.scope = scope_of_name(view.selection.device);

	advance(&view);
	on_screen = open_screen();
	if (on_screen)
		before_dying = close_screen;
	for (;;) {
		if (on_screen) {
			if (!obey_keys(&view, clock_seconds() + interval) || !--frames)
				break;
		} else {
			print_frame(stdout, &view, "");
			flush_output();
			if (!--frames)
				break;
			poll(NULL, 0, interval * 1000);
			putchar('\n');
		}
		advance(&view);
	}
	if (on_screen)
		close_screen();
	snapshot_free(&view.now);
	snapshot_free(&view.before);
}

const struct object top_object = {
	.name = "top",
	.summary = "stats, live",
	.help = "Usage: madctl top [DEVICE[/PORT]] [SECTION]... [interval SECONDS] [count FRAMES]\n"
		"SECTION := port | class [CLASS] | agent [ID] | timeouts\n"
		"Show the totals, then each second the rates, with the busiest first. Keys: q\n"
		"quits, t changes between rates and totals, and the arrows scroll. Without a\n"
		"terminal, the frames follow each other as plain text.\n",
	.run = run_top,
};
