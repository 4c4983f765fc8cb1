// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include "args.h"
#include "lines.h"
#include "nodes.h"
#include "output.h"

#define QUERY_MS	3000
/* Names are a convenience, and must not hold up each event of a fabric in trouble. */
#define REST_US		30000000

struct node {
	__u64 port_guid, node_guid;
	uint32_t lid;
	char *name;
};

/* Those of the map have only a node GUID, which may also be meant as a port's. */
static struct node *mapped, *known;
static size_t num_mapped, num_known;

/* A line is: 0x0002c90300001234 "name". Without quotes, the name is the rest of the words. */
static bool read_map_line(char **words)
{
	struct node node = {};
	char *longer;

	if (!words[1] || !read_guid(words[0], &node.node_guid))
		return false;
	for (node.name = format("%s", words[1]); words[2]; words++) {
		longer = format("%s %s", node.name, words[2]);
		free(node.name);
		node.name = longer;
	}
	*(struct node *)append(&mapped, &num_mapped, sizeof(node)) = node;
	return true;
}

void nodes_read_map(void)
{
	struct lines lines;

	if (!options.node_name_map)
		return;
	lines = lines_read(options.node_name_map, false);
	for (size_t i = 0; i < lines.count; i++) {
		char **words = line_words(lines.at[i]);

		if (!words || (*words && !read_map_line(words)))
			say("%s:%zu: skipping this line, which is not a GUID and a \"name\"",
			    options.node_name_map, i + 1);
		free(words);
	}
	lines_free(&lines);
}

static struct node *find_known(uint32_t lid, __u64 guid)
{
	for (struct node *node = known; node < known + num_known; node++)
		if (guid ? node->port_guid == guid : node->lid == lid)
			return node;
	return NULL;
}

void nodes_learn_from(const struct query *query)
{
	const struct node_record *record;
	bool is_first = !num_known;
	struct node *node;

	for (size_t i = 0; (record = query_node(query, i)); i++) {
		/* The SM may have given the LID of a port that has gone to this one. */
		node = is_first ? NULL : find_known(be16toh(record->lid), 0);
		if (node)
			node->lid = 0;
		node = is_first ? NULL : find_known(0, be64toh(record->port_guid));
		node = node ?: append(&known, &num_known, sizeof(*node));
		free(node->name);
		*node = (struct node){
			be64toh(record->port_guid), be64toh(record->node_guid),
			be16toh(record->lid),
			format("%.*s", (int)sizeof(record->description), record->description)
		};
	}
}

void nodes_learn(const struct port *port, uint32_t lid, __u64 guid)
{
	static __u64 rest_until;
	struct query query;

	if (monotonic_us() < rest_until)
		return;
	query_nodes(&query, port, lid, guid, QUERY_MS);
	queries_wait(&query, 1, QUERY_MS);
	if (query.error)
		rest_until = monotonic_us() + REST_US;
	nodes_learn_from(&query);
	query_free(&query);
}

const char *node_name(uint32_t lid, __u64 guid)
{
	const struct node *node = guid || lid ? find_known(lid, guid) : NULL;

	guid = node ? node->port_guid : guid;
	for (size_t i = 0; i < num_mapped; i++)
		if (mapped[i].node_guid == guid || (node && mapped[i].node_guid == node->node_guid))
			return mapped[i].name;
	return node && *node->name ? node->name : NULL;
}
