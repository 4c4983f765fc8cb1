// SPDX-License-Identifier: GPL-2.0-only
/* Exchanges that chance would take too long to find, for mutation to start from. */
#include "driver.h"

enum { DATA = 1, ACK, STOP, ABORT };
enum { ACTIVE = 1, FIRST = 2, LAST = 4 };
enum { SA = UMAD_CLASS_SUBN_ADM, PERMISSIVE = 0xffff, PORT_LID = 0x110 };

#define SA_DATA		offsetof(struct umad_sa_packet, data)
#define PATH_MTU	54
#define PATH_DLID	40
#define PATH_SLID	42
#define BY_SGID		0x08
#define BY_SLID		0x20

static unsigned int state;

void seed_choices(unsigned int seed)
{
	state = seed;
}

unsigned int below(unsigned int limit)
{
	return limit ? rand_r(&state) % limit : 0;
}

/* A full input has its last step replaced. */
struct step *add_step(struct input *input, enum step_kind kind, __u8 which)
{
	struct step *step = &input->steps[input->count - (input->count == MAX_STEPS)];

	input->count += input->count < MAX_STEPS;
	*step = (struct step){ .kind = kind, .which = which };
	step->port = below(2) ? FUZZ_IB : below(FUZZ_PORTS);
	return step;
}

static void put_oui(void *mad, __u8 class)
{
	if (class == UMAD_CLASS_VENDOR_RANGE2_START)
		memcpy(((struct umad_vendor_packet *)mad)->oui,
		       (__u8[]){ OUI >> 16, OUI >> 8 & 0xff, OUI & 0xff }, 3);
}

static void put_route(struct umad_smp *smp, bool outgoing)
{
	smp->hop_cnt = ONE_OF(0, 1, 2, 3, 63);
	smp->hop_ptr = outgoing && below(2) ? 0 : smp->hop_cnt + 1 - below(3);
	smp->status = htobe16(below(4) ? 0 : UMAD_SMP_DIRECTION);
	smp->dr_slid = htobe16(below(4) ? PERMISSIVE : SM_LID);
	smp->dr_dlid = htobe16(below(4) ? PERMISSIVE : PORT_LID);
	memset(smp->initial_path, ONE_OF(1, 1, 2), sizeof(smp->initial_path));
	memset(smp->return_path, ONE_OF(1, 1, 2), sizeof(smp->return_path));
}

static void put_request(void *mad, enum service service, bool outgoing)
{
	const struct madcore_umad_agent *agent = &services[service];
	struct umad_sa_packet *sa = mad;

	sa->mad_hdr = (struct umad_hdr){
		.base_version = below(16) ? UMAD_BASE_VERSION : 0x80,
		.mgmt_class = agent->mgmt_class,
		.class_version = below(16) ? agent->mgmt_class_version : 0x80,
		.method = ONE_OF(UMAD_METHOD_GET, UMAD_METHOD_GET, UMAD_METHOD_SET),
		.tid = htobe64(below(1000)),
		.attr_id = htobe16(ONE_OF(FUZZ_ANSWERED, FUZZ_CONSUMED, FUZZ_FAILED, 32, 32, 1)),
	};
	put_oui(mad, agent->mgmt_class);
	if (service == SERVICE_DIRECTED)
		put_route(mad, outgoing);
	if (service == SERVICE_SA && below(2)) {
		sa->mad_hdr.method = ONE_OF(UMAD_METHOD_GET, UMAD_SA_METHOD_GET_TABLE);
		sa->mad_hdr.attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
		sa->comp_mask = htobe64(below(64) << 16 | ONE_OF(BY_SLID, BY_SLID, BY_SGID));
		*(__be16 *)&sa->data[PATH_SLID] = htobe16(PORT_LID);
		sa->data[PATH_MTU] = below(4) << 6 | below(7);
	}
}

static struct umad_rmpp_hdr rmpp(__u8 type, __u8 flags, __u32 segment, __u32 length_or_window)
{
	return (struct umad_rmpp_hdr){
		1, type, ACTIVE | flags, type == STOP ? 1 : type == ABORT ? 118 : 0,
		htobe32(segment), htobe32(length_or_window)
	};
}

static struct umad_rmpp_hdr segment(__u32 number, __u32 count)
{
	return rmpp(DATA, (number == 1 ? FIRST : 0) | (number == count ? LAST : 0), number,
		    number == count ? ONE_OF(220, 220, 100, 20, 0) : 0);
}

static struct umad_sa_packet *mad_of(struct step *step)
{
	return (struct umad_sa_packet *)step->wire.data;
}

static struct step *add_arrival(struct input *input, enum service service)
{
	struct step *step = add_step(input, STEP_RECEIVE, 0);

	step->wire = (struct fuzz_packet){
		.has_grh = !below(8),
		.slid = ONE_OF(SM_LID, SM_LID, 2, 3),
		.len = below(16) ? FUZZ_MAD_SIZE : ONE_OF(0, 23, 100, 2048),
		.src_qpn = services[service].qpn,
		.dest_qpn = services[service].qpn,
		.qkey = UMAD_QKEY,
		.grh = { 0x60, [6] = 0x1b },
	};
	put_request(step->wire.data, service, false);
	return step;
}

static struct step *add_answer(struct input *input, __u8 class, bool echo)
{
	struct step *step = add_step(input, STEP_ANSWER, class);

	if (echo)
		step->flags = STEP_ECHO;
	else
		put_oui(step->wire.data, class);
	return step;
}

/* The far end's part in a transfer that we send. */
static void add_acks(struct input *input, __u8 class)
{
	for (__u32 acked = 1, left = 1 + below(3); left--; acked += below(4))
		mad_of(add_answer(input, class, false))->rmpp_hdr =
			rmpp(below(8) ? ACK : ONE_OF(STOP, ABORT), 0, acked, acked + below(5));
}

static void add_segments(struct input *input, const struct step *first)
{
	const struct step model = *first;
	__u32 count = 1 + below(4);

	input->count--;
	for (__u32 number = 1; number <= count; number++) {
		struct step *step = add_step(input, STEP_END, 0);

		*step = model;
		mad_of(step)->rmpp_hdr = segment(below(8) ? number : 1 + below(count), count);
	}
}

static void request_arrives(struct input *input)
{
	enum service service = below(SERVICES);
	struct step *step = add_arrival(input, service);
	bool long_reply = services[service].rmpp_version && below(2);

	if (!below(8))
		mad_of(step)->mad_hdr.mgmt_class = ONE_OF(REDIRECTED_CLASS, UMAD_CLASS_CM, 0x21);
	else if (services[service].rmpp_version && below(2))
		add_segments(input, step);
	if (below(2))
		return;

	step = add_step(input, STEP_REPLY, 0);
	step->flags = STEP_SERVER;
	step->length = sizeof(struct message) + (long_reply ? below(1000) : 0);
	step->umad.mad.rmpp_hdr.rmpp_rtime_flags = long_reply;
	if (long_reply)
		add_acks(input, services[service].mgmt_class);
}

static void *add_ioctl(struct input *input, enum ioctl_number number)
{
	return add_step(input, STEP_IOCTL, number)->bytes;
}

static void add_client(struct input *input, enum service service)
{
	*(struct madcore_umad_agent *)add_ioctl(input, IOCTL_REGISTER) =
		(struct madcore_umad_agent){
		.qpn = services[service].qpn,
		.rmpp_version = services[service].rmpp_version,
		.flags = below(4) ? services[service].flags : 1U << below(6),
	};
}

/* Returns the attribute that it asks for. */
static __be16 add_request(struct input *input, enum service service, bool long_request)
{
	struct step *step = add_step(input, STEP_WRITE, 0);

	step->length = sizeof(struct message) + (long_request ? below(1000) : 0);
	step->umad.hdr = (struct ib_user_mad_hdr){
		.timeout_ms = ONE_OF(5000, 5000, 5000, 10, 0),
		.retries = below(3),
		.qpn = htobe32(services[service].qpn),
		.lid = htobe16(service == SERVICE_SA && below(2) ? SM_LID : 2 + below(200)),
		.grh_present = !below(8),
		.gid = { 0xfe, 0x80, [15] = 2 },
	};
	put_request(&step->umad.mad, service, true);
	step->umad.mad.rmpp_hdr.rmpp_rtime_flags |= long_request;
	return step->umad.mad.mad_hdr.attr_id;
}

struct madcore_target some_target(void)
{
	bool global = !below(3);

	return (struct madcore_target){
		.gid = { global * 0xfe, global * 0x80, [15] = global * 3 },
		.lid = ONE_OF(0, 2, 3, 9, PORT_LID),
		.qpn = ONE_OF(1, 1, 0x48, 0),
		.qkey = ONE_OF(0, 0x1234, UMAD_QKEY),
		.pkey = ONE_OF(0, 0xffff, 0xffff, FUZZ_PKEY, 0x8009),
	};
}

static void add_redirect(struct input *input, __u8 class, __be16 asked)
{
	size_t offset = class == SA ? SA_DATA : class == UMAD_CLASS_VENDOR_RANGE2_START ? 40 :
			class == PLAIN_CLASS ? 24 : 64;
	struct step *step = add_answer(input, class, false);
	struct umad_class_port_info *info = (void *)(step->wire.data + offset);
	struct madcore_target target = some_target();

	mad_of(step)->mad_hdr.status = htobe16(UMAD_STATUS_REDIRECT);
	/* An answer is XORed with the request, and only a ClassPortInfo is a redirect. */
	if (below(8))
		mad_of(step)->mad_hdr.attr_id = asked ^ htobe16(UMAD_ATTR_CLASS_PORT_INFO);
	memcpy(&info->redirgid, target.gid, sizeof(target.gid));
	info->redir_lid = htobe16(target.lid);
	info->redir_pkey = htobe16(target.pkey);
	info->redir_qp = htobe32(target.qpn);
	info->redir_qkey = htobe32(target.qkey ?: UMAD_QKEY);

	/* The PathRecord that a target without a LID calls for. */
	if (!target.lid && target.gid[0])
		mad_of(add_answer(input, SA, true))->data[PATH_DLID + 1] = below(10);
}

static void request_leaves(struct input *input)
{
	enum service service = below(SERVICES);
	bool has_rmpp = services[service].rmpp_version, long_request = has_rmpp && !below(3);
	__u8 class = services[service].mgmt_class;
	struct step *step;
	__be16 asked;

	add_client(input, service);
	asked = add_request(input, service, long_request);
	if (long_request)
		add_acks(input, class);
	for (unsigned int detours = services[service].qpn * below(3); detours--;)
		if (below(4))
			add_redirect(input, class, asked);
		else
			mad_of(add_answer(input, class, true))->mad_hdr.status =
				htobe16(UMAD_STATUS_BUSY);
	if (!below(8))
		add_step(input, STEP_EVENT, below(2 * FUZZ_EVENTS))->length = 20;

	step = add_answer(input, class, !has_rmpp);
	if (service == SERVICE_DIRECTED)
		mad_of(step)->mad_hdr.status = htobe16(UMAD_SMP_DIRECTION);
	if (has_rmpp && below(2))
		add_segments(input, step);
}

/* The SA's part in a subscription: its list of records, its consent, and Reports. */
static void notices(struct input *input)
{
	__u16 trap = ONE_OF(64, 65, 66, 128, MADCORE_ANY_NUMBER);
	struct madcore_notice *notice;
	struct step *step;

	if (below(2)) {
		struct madcore_umad_subscription *wanted = add_ioctl(input, IOCTL_SUBSCRIBE);

		wanted->filter = (struct madcore_filter)MADCORE_TRAP_FILTER(trap);
		wanted->queue_length = below(3);
		step = add_answer(input, SA, below(2));
		if (!step->flags) {
			mad_of(step)->attr_offset = htobe16(8);
			memcpy(mad_of(step)->data + 40, "\xff\xff\xbe\xef\0\0\1\1", 8);
			add_segments(input, step);
		}
		add_answer(input, SA, true);
	}
	for (unsigned int left = 1 + below(2); left--;) {
		step = add_arrival(input, SERVICE_SA);
		mad_of(step)->mad_hdr.method = UMAD_METHOD_REPORT;
		mad_of(step)->mad_hdr.attr_id = htobe16(UMAD_ATTR_NOTICE);
		notice = (struct madcore_notice *)mad_of(step)->data;
		notice->generic_type = below(8) ? MADCORE_NOTICE_GENERIC : 0;
		notice->number = htobe16(below(2) ? trap : 64);
	}
}

void wire_scenario(struct input *input)
{
	(below(5) ? below(2) ? request_arrives : request_leaves : notices)(input);
}

static void claim(struct input *input)
{
	struct madcore_umad_agent agent = services[below(SERVICES)];
	enum ioctl_number number = ONE_OF(IOCTL_REGISTER, IOCTL_REGISTER, IOCTL_REGISTER_1,
					  IOCTL_REGISTER_2);
	__u8 *bytes = add_ioctl(input, number);

	agent.method_mask[0] = 1ULL << below(below(2) ? 8 : 64);
	agent.num_attributes = below(3);
	agent.flags |= below(4) ? 0 : 1U << below(6);
	memcpy(bytes + ATTRIBUTES_AT, (__u16[]){ 0x20, UMAD_SA_ATTR_PATH_REC }, 4);

	if (number == IOCTL_REGISTER)
		*(struct madcore_umad_agent *)bytes = agent;
	else if (number == IOCTL_REGISTER_1)
		*(struct ib_user_mad_reg_req *)bytes = (struct ib_user_mad_reg_req){
			0, { agent.method_mask[0] }, agent.qpn, agent.mgmt_class,
			agent.mgmt_class_version, { 0, 0, 1 }, agent.rmpp_version
		};
	else
		*(struct ib_user_mad_reg_req2 *)bytes = (struct ib_user_mad_reg_req2){
			0, agent.qpn, agent.mgmt_class, agent.mgmt_class_version, 0, agent.flags,
			{ agent.method_mask[0] }, agent.oui, agent.rmpp_version, {}
		};
	request_arrives(input);
}

static void batch(struct input *input)
{
	struct madcore_umad_batch *argument;

	request_leaves(input);
	argument = add_ioctl(input, ONE_OF(IOCTL_READ, IOCTL_WRITE));
	argument->count = 1 + below(5);
	for (unsigned int i = 0; i < argument->count; i++)
		((struct madcore_umad_buffer *)(argument + 1))[i].size = sizeof(struct message);
}

static void offer(struct input *input)
{
	enum service service = SERVICE_SA + below(SERVICES - SERVICE_SA);
	__u8 *bytes = add_ioctl(input, IOCTL_REDIRECT);
	struct madcore_target targets[] = { some_target(), some_target() };

	*(struct madcore_umad_redirection *)bytes = (struct madcore_umad_redirection){
		.mgmt_class = services[service].mgmt_class,
		.mgmt_class_version = services[service].mgmt_class_version,
		.oui = services[service].oui,
		.num_attributes = below(2),
		.num_targets = 1 + below(2),
	};
	bytes[ATTRIBUTES_AT] = 0x20;
	memcpy(bytes + TARGETS_AT, targets, sizeof(targets));
	add_arrival(input, service);
}

void umad_scenario(struct input *input)
{
	static void (*const scenarios[])(struct input *input) = {
		claim, claim, batch, offer, request_leaves, notices
	};
	struct step *step;

	scenarios[below(COUNT(scenarios))](input);
	step = add_step(input, ONE_OF(STEP_READ, STEP_IOCTL), below(IOCTLS));
	step->length = ONE_OF(0, 56, 100, sizeof(struct message), 2000);
	step->flags = below(2) ? 0 : ONE_OF(STEP_SERVER, STEP_FAULT, STEP_RESIZE);
}
