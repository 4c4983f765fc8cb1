// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "command.h"
#include "hca.h"

/* @run gets the arguments, which end in NULL. It prints its result or its complaint. */
struct command {
	const char *name;
	const char *usage;
	int min_args;
	int max_args;
	bool (*run)(char **args, FILE *out);
};

static const char * const counter_names[NR_COUNTERS] = {
	[COUNT_SENT] = "sent",
	[COUNT_RECEIVED] = "received",
	[COUNT_ANSWERED] = "answered",
	[COUNT_LOST_OUT] = "lost_out",
	[COUNT_LOST_IN] = "lost_in",
	[COUNT_UNDELIVERABLE] = "undeliverable",
	[COUNT_REFUSED] = "refused",
};

static const char * const model_names[] = {
	[BRIDGE_SOFTWARE_HCA] = "madsim",
	[BRIDGE_CONNECTX] = "mlx5",
	[BRIDGE_CONNECTX_VF] = "mlx5-vf",
	NULL
};

static const char * const fault_names[] = {
	[BRIDGE_FAIL_SEND] = "send-error",
	[BRIDGE_BREAK_QP0] = "qp0-error",
	[BRIDGE_BREAK_QP1] = "qp1-error",
	[BRIDGE_STALL] = "stall",
	[BRIDGE_RESUME] = "resume",
	[BRIDGE_CRASH] = "crash",
	[BRIDGE_VANISH] = "vanish",
	NULL
};

/* Returns the index of @text in @names, or -1. */
static int parse_word(const char *what, const char *text, const char * const *names, FILE *out)
{
	for (int i = 0; names[i]; i++)
		if (!strcmp(text, names[i]))
			return i;

	fprintf(out, "%s must be one of", what);
	while (*names)
		fprintf(out, " %s,", *names++);
	fprintf(out, " not '%s'\n", text);
	return -1;
}

static struct hca *parse_hca(const char *name, FILE *out)
{
	struct hca *hca = hca_find(name);

	if (!hca)
		fprintf(out, "no HCA named '%s' is plugged in\n", name);
	return hca;
}

static struct loss *parse_direction(struct hca *hca, const char *text, FILE *out)
{
	if (!strcmp(text, "in"))
		return &hca->loss_in;
	if (!strcmp(text, "out"))
		return &hca->loss_out;
	fprintf(out, "the direction must be 'in' or 'out', not '%s'\n", text);
	return NULL;
}

static bool parse_percent(const char *text, double *percent, FILE *out)
{
	char *end;

	*percent = strtod(text, &end);
	if (end != text && !*end && *percent >= 0 && *percent <= 100)
		return true;
	fprintf(out, "PERCENT must be a number from 0 to 100, not '%s'\n", text);
	return false;
}

static bool parse_whole(const char *what, const char *text, unsigned long max,
			unsigned long *value, FILE *out)
{
	char *end;

	errno = 0;
	*value = strtoul(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	if (isdigit((unsigned char)*text) && !*end && !errno && *value <= max)
		return true;
	fprintf(out, "%s must be a whole number up to %lu, not '%s'\n", what, max, text);
	return false;
}

static bool run_plug(char **args, FILE *out)
{
	int model = args[2] ? parse_word("MODEL", args[2], model_names, out) : BRIDGE_SOFTWARE_HCA;

	return model >= 0 && hca_plug(args[0], args[1], model, out);
}

static bool run_unplug(char **args, FILE *out)
{
	struct hca *hca = parse_hca(args[0], out);

	if (!hca)
		return false;
	hca_unplug(hca);
	return true;
}

static bool run_lose(char **args, FILE *out)
{
	struct hca *hca = parse_hca(args[0], out);
	struct loss *loss = hca ? parse_direction(hca, args[1], out) : NULL;
	unsigned long seed = 0, class = LOSS_ANY_CLASS;
	double percent;

	if (!loss || !parse_percent(args[2], &percent, out))
		return false;
	if (args[3] && !parse_whole("SEED", args[3], UINT32_MAX, &seed, out))
		return false;
	if (args[3] && args[4] && !parse_whole("CLASS", args[4], UINT8_MAX, &class, out))
		return false;
	loss_set(loss, percent / 100, seed, class);
	return true;
}

static bool run_fault(char **args, FILE *out)
{
	struct hca *hca = parse_hca(args[0], out);
	int fault = hca ? parse_word("FAULT", args[1], fault_names, out) : -1;

	if (fault < 0)
		return false;
	if (!ioctl(hca->device, BRIDGE_IOC_FAULT, (unsigned long)fault))
		return true;
	fprintf(out, "%s cannot have that fault: %m\n", args[0]);
	return false;
}

static bool run_counters(char **args, FILE *out)
{
	struct hca *hca = parse_hca(args[0], out);
	__u64 overruns;

	if (!hca)
		return false;
	if (ioctl(hca->device, BRIDGE_IOC_OVERRUNS, &overruns)) {
		fprintf(out, "cannot read the kernel's counter: %m\n");
		return false;
	}
	for (int i = 0; i < NR_COUNTERS; i++)
		fprintf(out, "%s %llu\n", counter_names[i], atomic_load(&hca->counters[i]));
	fprintf(out, "overruns %llu\n", (unsigned long long)overruns);
	return true;
}

static const struct command commands[] = {
	{ "plug", "HCA NODE [MODEL]", 2, 3, run_plug },
	{ "unplug", "HCA", 1, 1, run_unplug },
	{ "lose", "HCA in|out PERCENT [SEED [CLASS]]", 3, 5, run_lose },
	{ "fault", "HCA FAULT", 2, 2, run_fault },
	{ "counters", "HCA", 1, 1, run_counters },
	{}
};

static const struct command *find_command(int count, char **words)
{
	for (const struct command *command = commands; count && command->name; command++)
		if (!strcmp(words[0], command->name) &&
		    count > command->min_args && count <= command->max_args + 1)
			return command;
	return NULL;
}

void command_usage(FILE *out)
{
	fputs("usage: madsim-bridge serve\n", out);
	for (const struct command *command = commands; command->name; command++)
		fprintf(out, "       madsim-bridge %s %s\n", command->name, command->usage);
}

bool command_is_known(int count, char **words)
{
	return find_command(count, words);
}

/* @words[@count] is NULL. */
bool command_run(int count, char **words, FILE *out)
{
	const struct command *command = find_command(count, words);

	if (!command) {
		command_usage(out);
		return false;
	}
	return command->run(words + 1, out);
}
