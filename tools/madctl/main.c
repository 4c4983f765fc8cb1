// SPDX-License-Identifier: GPL-2.0-only
#include <getopt.h>
#include <locale.h>

#include "args.h"
#include "saved.h"

/* An abbreviation means the first that it fits, so new objects go at the end. */
static const struct object * const objects[] = {
	&agent_object, &stats_object, &status_object, &top_object, &redirect_object, &set_object,
	&events_object, &capture_object, &names_object, &failures_object, &check_object,
	&limit_object, &path_object,
};

static const struct object *object;

static void print_help(FILE *to)
{
	if (object) {
		fputs(object->help, to);
		return;
	}
	fputs("Usage: madctl [OPTION]... OBJECT [COMMAND] [DEVICE[/PORT]] [KEYWORD VALUE]...\n"
	      "Look into and control the InfiniBand MAD layer.\n\nObjects:\n", to);
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		fprintf(to, "  %-10s %s\n", objects[i]->name, objects[i]->summary);
	fputs("\nOptions:\n"
	      "  -j, --json     print JSON\n"
	      "  -p, --pretty   indent it\n"
	      "  -h, --help     print this, or with an OBJECT its commands\n"
	      "  -V, --version  print madctl's version\n"
	      "\nNumbers are decimal, or hex after 0x. See madctl(8).\n", to);
}

static const struct object *find_object(const char *word)
{
	char *names = NULL;

	for (size_t i = 0; *word && i < ARRAY_SIZE(objects); i++)
		if (!strncmp(word, objects[i]->name, strlen(word)))
			return objects[i];
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		add_word(&names, objects[i]->name);
	bad_usage("'%s' is not an object; there are: %s", word, names);
}

/* Returns whether help is wanted. */
static bool parse_options(int argc, char **argv)
{
	enum { PROMETHEUS = 256, PRINT, SAVE, LOAD, BOOT, NODE_NAME_MAP };
	static const struct option known[] = {
		{ "boot", no_argument, NULL, BOOT },
		{ "follow", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "load", no_argument, NULL, LOAD },
		{ "node-name-map", required_argument, NULL, NODE_NAME_MAP },
		{ "pretty", no_argument, NULL, 'p' },
		{ "print", no_argument, NULL, PRINT },
		{ "prometheus", no_argument, NULL, PROMETHEUS },
		{ "save", no_argument, NULL, SAVE },
		{ "version", no_argument, NULL, 'V' },
		{ "write", required_argument, NULL, 'w' },
		{}
	};
	bool help = false;
	int option;

	while ((option = getopt_long(argc, argv, ":fhjpVw:", known, NULL)) != -1) {
		switch (option) {
		case 'h':
			help = true;
			break;
		case 'j':
			options.json = true;
			break;
		case 'p':
			options.pretty = true;
			break;
		case 'w':
			options.file = optarg;
			break;
		case 'f':
			options.follow = true;
			break;
		case SAVE:
			options.save = true;
			break;
		case BOOT:
			options.boot = true;
			options.load = true;
			break;
		case LOAD:
			options.load = true;
			break;
		case NODE_NAME_MAP:
			options.node_name_map = optarg;
			break;
		case PRINT:
			options.print = true;
			break;
		case PROMETHEUS:
			options.prometheus = true;
			break;
		case 'V':
			puts("madctl " VERSION);
			flush_output();
			exit(EXIT_SUCCESS);
		case ':':
			bad_usage("'%s' needs a file", argv[optind - 1]);
		default:
			if (optopt && optopt < PROMETHEUS && !strchr("fhjpV", optopt))
				bad_usage("'-%c' is not an option", optopt);
			bad_usage("'%s' is not an option", argv[optind - 1]);
		}
	}
	return help;
}

static void check_options(char **words)
{
	bool has_figures = object == &stats_object || object == &check_object;

	if (options.prometheus && (!has_figures || options.json))
		bad_usage("'--prometheus' is only for stats and check, and not with '-j'");
	if ((options.file || options.print) && object != &capture_object)
		bad_usage("'%s' is only for capture", options.file ? "-w" : "--print");
	if (options.follow && object != &failures_object)
		bad_usage("'--follow' is only for failures");
	if (options.node_name_map && object != &events_object && object != &check_object)
		bad_usage("'--node-name-map' is only for events and check");
	if (options.save && object != &set_object && object != &limit_object &&
	    object != &redirect_object)
		bad_usage("'--save' is only for set, limit and redirect");
	if (options.load && (object != &set_object || *words || options.save))
		bad_usage("'%s' is only for set, with nothing else",
			  options.boot ? "--boot" : "--load");
}

static void run(char **words)
{
	check_options(words);
	if (options.load)
		saved_load();
	else if (*words || !options.save)
		object->run(words);
	if (options.save)
		saved_write(*words);
}

int main(int argc, char **argv)
{
	char **words;
	bool help;

	setlocale(LC_CTYPE, "");
	help = parse_options(argc, argv);
	words = argv + optind;
	if (*words && !strcmp(*words, "help")) {
		help = true;
		words++;
	}
	if (*words) {
		object = find_object(*words++);
		help_topic = object->name;
	}
	if (help || (*words && !strcmp(*words, "help"))) {
		print_help(stdout);
	} else if (object) {
		run(words);
	} else {
		print_help(stderr);
		return EXIT_USAGE;
	}
	flush_output();
	return EXIT_SUCCESS;
}
