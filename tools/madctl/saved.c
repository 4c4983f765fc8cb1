// SPDX-License-Identifier: GPL-2.0-only
/* Saving only adds lines, or turns one into a comment. Nothing that is in the file is lost. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "args.h"
#include "lines.h"
#include "saved.h"

#define LOADED_FOLDER	"/run/madcore"

static const char heading[] =
	"# madcore's settings, which udev applies when a port appears. See madctl(8).\n"
	"#\n"
	"# Each line is a command of madctl's: \"set\", \"limit add\" or \"redirect add\", with a\n"
	"# port's GUID for DEVICE/PORT. After editing, run \"madctl set --load\".\n";

/* What the command has changed; or, while a line is only being read, what that would change. */
static struct saved_items changed, described;
static bool describing;

struct saved_item saved_item(enum saved_kind kind, const char *command, const struct port *port,
			     char *name, char *value)
{
	struct saved_item item = { .kind = kind, .value = value };

	if (port) {
		item.guid = port_guid(port);
		item.port_is_active = port_is_active(port);
		item.key = format("%s 0x%016llx %s", command, item.guid, name);
	} else {
		item.key = format("%s %s", command, name);
	}
	if (port && !item.guid && options.save)
		die("%s/%u has no GUID to be saved by", port->device, port->num);
	free(name);
	return item;
}

void saved_add(struct saved_items *items, struct saved_item item)
{
	*(struct saved_item *)append(&items->at, &items->count, sizeof(item)) = item;
}

static void free_items(struct saved_items *items)
{
	for (size_t i = 0; i < items->count; i++) {
		free(items->at[i].key);
		free(items->at[i].value);
	}
	free(items->at);
	*items = (struct saved_items){};
}

bool saved_will_change(struct saved_item item)
{
	saved_add(describing ? &described : &changed, item);
	return !describing;
}

/* Reading a line */

static const struct object *object_of(char **words)
{
	bool adds = words[1] && !strcmp(words[1], "add");

	if (!strcmp(*words, "set"))
		return &set_object;
	if (adds && !strcmp(*words, "limit"))
		return &limit_object;
	if (adds && !strcmp(*words, "redirect"))
		return &redirect_object;
	bad_usage("a line starts with 'set', 'limit add' or 'redirect add', not with '%s'", *words);
}

/* A line for an adapter that is not there does nothing, so that hosts can share a file. */
static void run_words(char **words)
{
	const struct object *object;
	const char *device;
	__u64 guid;

	if (!words)
		bad_usage("a quote is not closed");
	words += *words && !strcmp(*words, "madctl");
	if (!*words)
		return;
	object = object_of(words);
	device = words[object == &set_object ? 1 : 2];
	if (device && read_port_guid(device, &guid) && !names_device(device)) {
		if (options.load && !options.boot)
			say("skipping a line for %s, which no port has as its GUID", device);
		return;
	}
	object->run(words + 1);
	if (describing && described.count != 1)
		bad_usage(described.count ? "this names several ports; give each a line" :
					    "this lacks a value");
}

/* Returns its error, to free, or NULL. */
static char *run_line(const char *line)
{
	char **words = line_words(line), *error = attempt(run_words, words);

	free(words);
	return error;
}

/* What @line would change, until the next call. NULL if nothing, or if it has an *@error. */
static const struct saved_item *describe_line(const char *line, char **error)
{
	free_items(&described);
	describing = true;
	*error = run_line(line);
	describing = false;
	return *error ? NULL : described.at;
}

/* Saving */

static int compare_keys(const void *a, const void *b)
{
	return strverscmp(((const struct saved_item *)a)->key, ((const struct saved_item *)b)->key);
}

static void sort_items(struct saved_items *items)
{
	if (items->count)
		qsort(items->at, items->count, sizeof(*items->at), compare_keys);
}

static struct saved_item *find_item(const struct saved_items *items, const struct saved_item *like)
{
	return items->count ? bsearch(like, items->at, items->count, sizeof(*like), compare_keys) :
			      NULL;
}

static bool is_to_be_saved(const struct saved_item *item)
{
	return !changed.count || find_item(&changed, item);
}

/* @now is what is in force for the key of @old, if anything. */
static bool is_outdated(const struct saved_item *old, const struct saved_item *now)
{
	if (now)
		return strcmp(old->value, now->value);
	if (old->kind == SAVED_REDIRECT && !old->port_is_active)
		return changed.count;
	return old->kind != SAVED_UMAD && strcmp(old->value, "inherit");
}

static void write_item(FILE *to, struct saved_item *item)
{
	fprintf(to, "%s %s\n", item->key, item->value);
	item->in_file = true;
}

static void write_line(FILE *to, const char *line, size_t number, struct saved_items *in_force)
{
	char *error;
	const struct saved_item *old = describe_line(line, &error);
	struct saved_item *now = old ? find_item(in_force, old) : NULL;
	bool outdated = old && is_to_be_saved(old) && is_outdated(old, now);

	if (error)
		say("%s:%zu: %s; the line stays", SETTINGS_FILE, number, error);
	if (outdated && !changed.count)
		say("%s:%zu is not in force, and becomes a comment", SETTINGS_FILE, number);
	fprintf(to, "%s%s%s", outdated ? "# " : "", line, strchr(line, '\n') ? "" : "\n");
	if (now && outdated && !now->in_file)
		write_item(to, now);
	if (now)
		now->in_file = true;
	free(error);
}

static void write_lines(FILE *to, const struct lines *lines)
{
	struct ports ports = mad_ports_in_detail(NULL);
	struct saved_items in_force = {};
	struct saved_item *item;

	list_settings(&in_force, &ports);
	list_limits(&in_force, &ports);
	list_redirects(&in_force, &ports);
	sort_items(&in_force);
	sort_items(&changed);

	if (!lines->count)
		fputs(heading, to);
	for (size_t i = 0; i < lines->count; i++)
		write_line(to, lines->at[i], i + 1, &in_force);
	/* Backwards, so that "set" comes first: max_redirects makes room for the redirects. */
	for (item = in_force.at + in_force.count; item-- > in_force.at;)
		if (!item->in_file && is_to_be_saved(item) && (!item->is_default || changed.count))
			write_item(to, item);
	free_items(&in_force);
	ports_free(&ports);
}

/* The lock lasts until we exit. */
static void lock_folder(const char *path)
{
	int fd;

	if (mkdir(path, 0755) && errno != EEXIST)
		die("cannot create %s: %s", path, strerror(errno));
	fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || flock(fd, LOCK_EX))
		die("cannot lock %s: %s", path, strerror(errno));
}

/* The file is replaced whole or not at all, behind any link, and keeps its owner and mode. */
void saved_write(bool only_changed)
{
	struct stat old = { .st_mode = 0644, .st_uid = -1, .st_gid = -1 };
	char *path, *temporary, *text;
	struct lines lines;
	size_t size;
	FILE *file;
	int fd;

	if (only_changed && !changed.count)
		bad_usage("'--save' goes with a change; 'madctl set --save' saves everything");
	lock_folder(SETTINGS_FOLDER);
	lines = lines_read(SETTINGS_FILE, true);
	file = must(open_memstream(&text, &size));
	write_lines(file, &lines);
	must(fclose(file) ? NULL : text);

	path = realpath(SETTINGS_FILE, NULL) ?: format(SETTINGS_FILE);
	temporary = format("%s.XXXXXX", path);
	stat(path, &old);
	fd = mkostemp(temporary, O_CLOEXEC);
	file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!file || fwrite(text, 1, size, file) != size || fflush(file) ||
	    fchown(fd, old.st_uid, old.st_gid) || fchmod(fd, old.st_mode) || fsync(fd) ||
	    fclose(file) || rename(temporary, path)) {
		const char *why = strerror(errno);

		if (fd >= 0)
			unlink(temporary);
		die("cannot save %s: %s", path, why);
	}
	free(temporary);
	free(path);
	free(text);
	lines_free(&lines);
}

/* Loading */

/*
 * udev calls again after a replug, when the layer has kept what was set since. So a port or a
 * module gets its lines once. A file marks that, named by the module's inode in sysfs, which is
 * new each time that the module is loaded. NULL if that is not.
 */
static char *mark_of(const struct saved_item *item)
{
	bool umad = item && item->kind == SAVED_UMAD;
	struct stat module;

	if (stat(umad ? "/sys/module/ib_umad/parameters/max_queued" : "/sys/module/ib_core",
		 &module))
		return NULL;
	return format(LOADED_FOLDER "/%ju-%016llx", (uintmax_t)module.st_ino,
		      item ? item->guid : 0);
}

/* Adds its mark to @marks if so. A line with an error has no @item. */
static bool is_due(const struct saved_item *item, struct lines *marks)
{
	char *mark = mark_of(item);

	if (!mark || !access(mark, F_OK)) {
		free(mark);
		return false;
	}
	*(char **)append(&marks->at, &marks->count, sizeof(mark)) = mark;
	return true;
}

void saved_load(void)
{
	struct lines lines, marks = {};
	bool failed = false;

	if (options.boot && !link_open())
		return;
	if (options.boot) {
		openlog("madctl", 0, LOG_DAEMON);
		lock_folder(LOADED_FOLDER);
	}
	/* Without the layer, this says so once and not for each line. */
	nlmsg_free(request_new(MADCORE_CMD_INFO_GET, NULL));
	lines = lines_read(SETTINGS_FILE, options.boot);

	for (size_t i = 0; i < lines.count; i++) {
		char *error;
		const struct saved_item *item = describe_line(lines.at[i], &error);

		if ((item || error) && (!options.boot || is_due(item, &marks))) {
			error = error ?: run_line(lines.at[i]);
			if (error)
				say("%s:%zu: %s", SETTINGS_FILE, i + 1, error);
			failed |= !!error;
		}
		free(error);
	}
	for (size_t i = 0; i < marks.count; i++)
		close(open(marks.at[i], O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
	lines_free(&marks);
	lines_free(&lines);
	if (failed)
		exit(EXIT_FAILURE);
}
