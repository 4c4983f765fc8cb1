// SPDX-License-Identifier: GPL-2.0-only
/*
 * madctl check. A batch system drains a node that fails this, so only what is wrong with the
 * port, the SM or the SA fails it. What one program or another node does wrong is a note.
 */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad_sm.h>
#include <unistd.h>

#include "args.h"
#include "causes.h"
#include "names.h"
#include "nodes.h"
#include "owner.h"
#include "prometheus.h"
#include "text.h"

#define DEFAULT_TIMEOUT_S	3
#define DEFAULT_SINCE_S		300
#define GROUPS_SHOWN		5
#define SM_STATE_MASTER		3

enum level { FINE, NOTE, FAULT };
enum probe { SM_INFO, SA_INFO, SM_NODE, NUM_PROBES };

struct sm_info {
	__be64 guid, key;
	__be32 activity;
	uint8_t priority_state;
};

struct finding {
	enum level level;
	const char *topic;
	char *text;
};

/* Failures of one program with one cause. */
struct group {
	char *key;
	char *latest;
	size_t count;
};

struct verdict {
	const struct port *port;
	struct query *probes;
	__u64 since_s;
	struct finding *findings;
	size_t num_findings;
	struct group *groups;
	size_t num_groups;
};

static const char * const level_words[] = { "ok", "note", "FAIL" };

/* Takes over @text. */
static void find(struct verdict *verdict, enum level level, const char *topic, char *text)
{
	struct finding *finding = append(&verdict->findings, &verdict->num_findings,
					 sizeof(*finding));

	*finding = (struct finding){ level, topic, text };
}

static const struct finding *first_fault(const struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->num_findings; i++)
		if (verdict->findings[i].level == FAULT)
			return &verdict->findings[i];
	return NULL;
}

/* The port */

/* Many hosts have a port without a cable. It is @required once it has been active. */
static void judge_port(struct verdict *verdict, bool required)
{
	const struct port *port = verdict->port;
	char text[ATTRIBUTE_SIZE];
	const char *physical = port_state_name(port, "phys_state", text);

	if (port_is_active(port))
		find(verdict, FINE, "port",
		     port->lid ? format("active, with LID %u", port->lid) : format("active"));
	else if (port_number(port, "state") > PORT_DOWN)
		find(verdict, FAULT, "port",
		     format("the link is up, but no SM has made it active"));
	else if (required || port->link_downs)
		find(verdict, FAULT, "port",
		     format("down (%s): its cable is out, or its switch port is off", physical));
	else
		find(verdict, NOTE, "port",
		     format("down (%s), and has never been active", physical));
}

/* The SM and the SA */

static bool can_be_probed(const struct port *port)
{
	return port_is_active(port) && port->has_sa && !port->is_opa;
}

/* Either will do: the first needs none of OpenSM's locks, and not every SA has it. */
static const struct query *sa_answer(const struct verdict *verdict)
{
	if (query_succeeded(&verdict->probes[SA_INFO]))
		return &verdict->probes[SA_INFO];
	return query_succeeded(&verdict->probes[SM_NODE]) ? &verdict->probes[SM_NODE] : NULL;
}

static const struct sm_info *sm_info_of(const struct verdict *verdict)
{
	const struct umad_smp *smp = (const void *)query_answer(&verdict->probes[SM_INFO]);

	return query_succeeded(&verdict->probes[SM_INFO]) ? (const void *)smp->data : NULL;
}

static __u64 sm_guid(const struct verdict *verdict)
{
	const struct node_record *node = query_node(&verdict->probes[SM_NODE], 0);

	if (sm_info_of(verdict))
		return be64toh(sm_info_of(verdict)->guid);
	return node ? be64toh(node->port_guid) : 0;
}

static char *why_not(const struct query *query, const char *server)
{
	char *status, *text;

	if (query->error == ETIMEDOUT)
		return format("no answer: the %s is stopped or overloaded, or out of reach",
			      server);
	if (query->error)
		return format("cannot be asked through the umad device: %s",
			      strerror(query->error));
	status = status_text(query_answer(query));
	text = format("the answer is \"%s\": no %s runs there", status, server);
	free(status);
	return text;
}

static char *sm_identity(const struct verdict *verdict)
{
	__u64 guid = sm_guid(verdict);
	const char *name = node_name(0, guid);

	if (!guid)
		return format("LID %u", verdict->port->sm_lid);
	return format("LID %u, GUID 0x%016llx%s%s%s", verdict->port->sm_lid, guid,
		      name ? ", \"" : "", name ?: "", name ? "\"" : "");
}

/* An SM that an M_Key protects ignores SMInfo, but its SA shows that it runs. */
static void judge_sm(struct verdict *verdict)
{
	const struct query *probe = &verdict->probes[SM_INFO];
	const struct sm_info *info = sm_info_of(verdict);
	char *who = sm_identity(verdict), *detail;

	detail = info || !verdict->port->has_smi ? duration_text(probe->took_us) :
						   why_not(probe, "SM");
	if (info && (info->priority_state & 0xf) == SM_STATE_MASTER)
		find(verdict, FINE, "sm", format("%s, master with priority %u, answers in %s", who,
						 info->priority_state >> 4, detail));
	else if (info)
		find(verdict, FAULT, "sm", format("%s answers, but is not the master", who));
	else if (!verdict->port->has_smi)
		find(verdict, FINE, "sm", format("%s; this port cannot ask it", who));
	else if (sa_answer(verdict))
		find(verdict, NOTE, "sm",
		     format("%s runs, but gives no SMInfo, as under an M_Key or on a VF", who));
	else
		find(verdict, FAULT, "sm", format("%s: %s", who, detail));
	free(detail);
	free(who);
}

static void judge_sa(struct verdict *verdict)
{
	const struct query *answer = sa_answer(verdict);
	char *took = duration_text(answer ? answer->took_us : 0);

	if (answer)
		find(verdict, FINE, "sa", format("answers in %s", took));
	else
		find(verdict, FAULT, "sa", why_not(&verdict->probes[SA_INFO], "SA"));
	free(took);
}

/* The recent past */

struct counters {
	struct verdict *verdict;
	const char *topic;
	unsigned int qpn;
};

static void judge_counter(const struct reply *nest, void *context)
{
	const char *name = reply_text(nest, MADCORE_A_NAME);
	__u64 age_s = reply_number(nest, MADCORE_A_AGE_MS) / 1000;
	const struct cause *cause = cause_of_counter(name);
	const struct counters *counters = context;

	if (nest->attrs[MADCORE_A_AGE_MS] && age_s < counters->verdict->since_s)
		find(counters->verdict, cause->is_fault ? FAULT : NOTE, counters->topic,
		     format("%s on QP%u, %llu in all, the last %llu s ago: %s", name, counters->qpn,
			    reply_number(nest, MADCORE_A_COUNT), age_s, cause->text));
}

static void judge_counters(const struct reply *qp, void *verdict)
{
	unsigned int qpn = reply_number(qp, MADCORE_A_QPN);

	reply_nests(qp, MADCORE_A_EVENT, judge_counter,
		    &(struct counters){ verdict, "stalls", qpn });
	reply_nests(qp, MADCORE_A_DROP, judge_counter, &(struct counters){ verdict, "drops", qpn });
}

static void group_failure(const struct reply *failure, void *context)
{
	struct verdict *verdict = context;
	const char *cause = cause_of_failure(failure, verdict->port->sm_lid);
	const char *process = reply_text(failure, MADCORE_A_PROCESS);
	char *key, *owner, *to, *outcome;
	struct group *group;

	/* Earlier checks have had their say. */
	if (reply_number(failure, MADCORE_A_TIME_NS) + verdict->since_s * NS_PER_S < now_ns() ||
	    !strcmp(process, program_invocation_short_name))
		return;
	key = format("%s%s: %s", process, reply_text(failure, MADCORE_A_MODULE), cause);
	for (group = verdict->groups; group < verdict->groups + verdict->num_groups; group++)
		if (!strcmp(group->key, key))
			break;
	if (group == verdict->groups + verdict->num_groups)
		group = append(&verdict->groups, &verdict->num_groups, sizeof(*group));

	owner = owner_text(failure);
	to = destination_text(failure);
	outcome = failure_outcome(failure);
	free(group->key);
	free(group->latest);
	group->key = key;
	group->latest = format("of %s to %s (%s): %s", owner, to, outcome, cause);
	group->count++;
	free(owner);
	free(to);
	free(outcome);
}

static int largest_first(const void *a, const void *b)
{
	const struct group *left = a, *right = b;

	return (left->count < right->count) - (left->count > right->count);
}

static void judge_past(struct verdict *verdict)
{
	struct scope scope = scope_of_port(verdict->port);
	struct group *group;

	dump(MADCORE_CMD_QP_GET, &scope, judge_counters, verdict);
	dump(MADCORE_CMD_FAILURE_GET, &scope, group_failure, verdict);
	if (verdict->num_groups)
		qsort(verdict->groups, verdict->num_groups, sizeof(*group), largest_first);
	for (size_t i = 0; i < verdict->num_groups; i++) {
		group = &verdict->groups[i];
		if (i < GROUPS_SHOWN)
			find(verdict, NOTE, "failures", format("%zu like that %s", group->count,
							       group->latest));
		else if (i == GROUPS_SHOWN)
			find(verdict, NOTE, "failures", format("more; see 'madctl failures'"));
		free(group->key);
		free(group->latest);
	}
	free(verdict->groups);
}

/* Output */

static void print_line(const char *level, const struct port *port, const struct finding *finding)
{
	char *line = format("%s %s/%u %s: %s", level, port->device, port->num, finding->topic,
			    finding->text);
	char *safe = text_for_terminal(line);

	puts(safe);
	free(safe);
	free(line);
}

/* A monitor shows only the first line. */
static void print_text(const struct verdict *verdicts, size_t count, const struct verdict *faulty)
{
	if (faulty)
		print_line("UNHEALTHY:", faulty->port, first_fault(faulty));
	else
		puts("HEALTHY");
	for (const struct verdict *verdict = verdicts; verdict < verdicts + count; verdict++)
		for (size_t i = 0; i < verdict->num_findings; i++)
			print_line(level_words[verdict->findings[i].level], verdict->port,
				   &verdict->findings[i]);
}

static void put_verdict(json_object *record, const struct verdict *verdict)
{
	json_object *findings, *element;

	put_port(record, verdict->port->device, verdict->port->num);
	put_flag(record, "healthy", !first_fault(verdict));
	put_flag(record, "active", port_is_active(verdict->port));
	put_number(record, "sm_lid", verdict->port->sm_lid);
	if (sm_guid(verdict))
		put_taken(record, "sm_guid", format("0x%016llx", sm_guid(verdict)));
	if (node_name(0, sm_guid(verdict)))
		put_text(record, "sm_name", node_name(0, sm_guid(verdict)));
	if (sm_info_of(verdict))
		put_number(record, "sm_us", verdict->probes[SM_INFO].took_us);
	if (sa_answer(verdict))
		put_number(record, "sa_us", sa_answer(verdict)->took_us);
	findings = put_array(record, "findings");
	for (size_t i = 0; i < verdict->num_findings; i++) {
		element = add_element(findings, json_object_new_object());
		put_text(element, "level", level_words[verdict->findings[i].level]);
		put_text(element, "topic", verdict->findings[i].topic);
		put_text(element, "text", verdict->findings[i].text);
	}
}

static void print_json(const struct verdict *verdicts, size_t count, bool healthy)
{
	json_object *record = record_begin(), *list;

	put_flag(record, "healthy", healthy);
	list = put_array(record, "ports");
	for (size_t i = 0; i < count; i++)
		put_verdict(add_element(list, json_object_new_object()), &verdicts[i]);
	record_end(record);
}

static void print_prometheus(const struct verdict *verdicts, size_t count)
{
	const struct verdict *at, *end = verdicts + count;

	prometheus_describe("check_healthy", "gauge", "Whether the port has passed madctl check");
	for (at = verdicts; at < end; at++)
		prometheus_port_sample("check_healthy", at->port, !first_fault(at));
	prometheus_describe("check_sa_up", "gauge", "Whether the SA has answered an active port");
	for (at = verdicts; at < end; at++)
		if (can_be_probed(at->port))
			prometheus_port_sample("check_sa_up", at->port, !!sa_answer(at));
	prometheus_describe("check_sa_seconds", "gauge", "How long the SA took to answer");
	for (at = verdicts; at < end; at++)
		if (sa_answer(at))
			prometheus_port_sample("check_sa_seconds", at->port,
					       sa_answer(at)->took_us / 1e6);
}

/* The command */

/* All ports at once, so that many take no longer than one. */
static void probe(struct query *probes, const struct ports *ports, unsigned int ms)
{
	for (size_t i = 0; i < ports->count; i++) {
		const struct port *port = &ports->at[i];
		struct query *own = probes + i * NUM_PROBES;

		if (!can_be_probed(port))
			continue;
		if (port->has_smi)
			query_sm_info(&own[SM_INFO], port, ms);
		query_sa_info(&own[SA_INFO], port, ms);
		query_nodes(&own[SM_NODE], port, port->sm_lid, 0, ms);
	}
	queries_wait(probes, ports->count * NUM_PROBES, ms);
}

static void judge(struct verdict *verdict, bool required)
{
	judge_port(verdict, required);
	if (can_be_probed(verdict->port)) {
		nodes_learn_from(&verdict->probes[SM_NODE]);
		judge_sm(verdict);
		judge_sa(verdict);
	}
	judge_past(verdict);
}

static void free_verdict(struct verdict *verdict)
{
	for (size_t i = 0; i < verdict->num_findings; i++)
		free(verdict->findings[i].text);
	free(verdict->findings);
	for (enum probe i = 0; i < NUM_PROBES; i++)
		query_free(&verdict->probes[i]);
}

/* Returns whether they are healthy. */
static bool check_ports(const struct ports *ports, unsigned int timeout_s, __u64 since_s)
{
	struct query *probes = must(calloc(ports->count * NUM_PROBES, sizeof(*probes)));
	struct verdict *verdicts = must(calloc(ports->count, sizeof(*verdicts))), *faulty = NULL;
	bool any_active = false;

	for (size_t i = 0; i < ports->count; i++)
		any_active |= port_is_active(&ports->at[i]);
	probe(probes, ports, timeout_s * 1000);
	for (size_t i = 0; i < ports->count; i++) {
		verdicts[i] = (struct verdict){
			.port = &ports->at[i], .probes = probes + i * NUM_PROBES,
			.since_s = since_s,
		};
		judge(&verdicts[i], !any_active);
		faulty = faulty ?: first_fault(&verdicts[i]) ? &verdicts[i] : NULL;
	}

	if (options.prometheus)
		print_prometheus(verdicts, ports->count);
	else if (options.json)
		print_json(verdicts, ports->count, !faulty);
	else
		print_text(verdicts, ports->count, faulty);
	for (size_t i = 0; i < ports->count; i++)
		free_verdict(&verdicts[i]);
	free(verdicts);
	free(probes);
	return !faulty;
}

static void run_check(char **words)
{
	const char *timeout = NULL, *since = NULL;
	const struct keyword keywords[] = {
		KEYWORD("timeout", &timeout), KEYWORD("since", &since), {}
	};
	const char *device = parse_keywords(words, keywords);
	unsigned int timeout_s = parse_seconds("timeout", timeout, DEFAULT_TIMEOUT_S);
	unsigned int since_s = parse_seconds("since", since, DEFAULT_SINCE_S);
	struct ports ports = mad_ports_in_detail(device);
	bool healthy;

	if (!ports.count)
		die("no port has a MAD service: the driver has found no adapter");
	nodes_read_map();
	healthy = check_ports(&ports, timeout_s, since_s);
	ports_free(&ports);
	flush_output();
	if (!healthy && !options.prometheus)
		exit(EXIT_FAILURE);
}

const struct object check_object = {
	.name = "check",
	.summary = "whether management is healthy: the port, the SM, the SA, recent trouble",
	.help = "Usage: madctl check [DEVICE[/PORT]] [timeout TIME] [since TIME]\n"
		"Ask each port's SM and SA, for up to 'timeout' (3s), and explain the drops,\n"
		"stalls and failures of the last 'since' (5m). The status is 0 if all is healthy\n"
		"and 1 if not. A port that has never been active counts only if none is.\n"
		"  --node-name-map FILE  name the SM as the diagnostics would\n"
		"  --prometheus          print gauges instead, with status 0\n",
	.run = run_check,
};
