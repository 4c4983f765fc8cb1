// SPDX-License-Identifier: GPL-2.0-only
/* The agents of a file. */
#include <linux/nospec.h>
#include <linux/uaccess.h>
#include <madcore/compat.h>

#include "core_compat.h"
#include "file.h"
#include "port.h"

#define OUI_MAX	0xffffff

void umad_agents_init(struct umad_file *file)
{
	unsigned int id;

	for (id = 0; id < ARRAY_SIZE(file->agents); id++) {
		file->agents[id].file = file;
		init_rwsem(&file->agents[id].in_use);
		spin_lock_init(&file->agents[id].ah_cache.lock);
	}
}

/* Waits for the writes that are using the agent. */
static void umad_set_agent(struct umad_agent *agent, struct ib_mad_agent *mad, bool full_tid)
{
	lockdep_assert_held(&agent->file->setup_lock);

	down_write(&agent->in_use);
	WRITE_ONCE(agent->mad, mad);
	agent->full_tid = full_tid;
	up_write(&agent->in_use);
}

static struct umad_agent *find_free_agent(struct umad_file *file)
{
	unsigned int id;

	lockdep_assert_held(&file->setup_lock);

	for (id = 0; id < ARRAY_SIZE(file->agents); id++)
		if (!file->agents[id].mad)
			return &file->agents[id];
	return NULL;
}

static int umad_open_agent(struct umad_agent *agent, struct umad_registration *reg)
{
	struct umad_file *file = agent->file;
	struct ib_mad_agent *mad;

	put_unaligned_be24(reg->oui, reg->req.oui);
	reg->attr.req = reg->req.mgmt_class ? &reg->req : NULL;
	reg->attr.qp_type = reg->qpn ? IB_QPT_GSI : IB_QPT_SMI;
	reg->attr.send_handler = umad_send_handler;
	reg->attr.recv_handler = umad_recv_handler;
	reg->attr.context = agent;
	reg->attr.for_process = true;

	agent->memcg = mad_memcg_get();
	mad = umad_core_register(file->port->device, file->port->num, &reg->attr);
	if (!IS_ERR(mad) && put_user(agent - file->agents, reg->id)) {
		ib_unregister_mad_agent(mad);
		mad = ERR_PTR(-EFAULT);
	}
	if (IS_ERR(mad)) {
		mem_cgroup_put(agent->memcg);
		return PTR_ERR(mad);
	}
	umad_core_show_backlog(mad, &file->queue.length);

	if (reg->selects_pkey_hdr && !file->hdr_size_is_final)
		WRITE_ONCE(file->hdr_size, sizeof(struct ib_user_mad_hdr));
	file->hdr_size_is_final = true;
	umad_set_agent(agent, mad, reg->attr.options & MADCORE_AGENT_FULL_TID);
	return 0;
}

int umad_agent_register(struct umad_file *file, struct umad_registration *reg)
{
	struct umad_agent *agent;
	int ret;

	mutex_lock(&file->setup_lock);
	agent = find_free_agent(file);
	if (file->shut)
		ret = -EPIPE;
	else if (reg->qpn > 1 || (reg->req.mgmt_class && reg->oui > OUI_MAX))
		ret = -EINVAL;
	else
		ret = agent ? umad_open_agent(agent, reg) : -ENOMEM;
	mutex_unlock(&file->setup_lock);
	return ret;
}

/*
 * With no write under way or to come, every send buffer is posted. The MAD layer
 * ends those, send_handler frees them, and then no handler runs again. What the
 * agent has already queued stays readable.
 */
static int umad_close_agent(struct umad_agent *agent)
{
	struct ib_mad_agent *mad = agent->mad;

	if (!mad)
		return -EINVAL;
	umad_set_agent(agent, NULL, false);
	ib_unregister_mad_agent(mad);
	umad_ah_cache_clear(&agent->ah_cache);
	mem_cgroup_put(agent->memcg);
	return 0;
}

int umad_agent_unregister(struct umad_file *file, u32 id)
{
	int ret;

	if (id >= ARRAY_SIZE(file->agents))
		return -EINVAL;

	mutex_lock(&file->setup_lock);
	ret = umad_close_agent(&file->agents[array_index_nospec(id, ARRAY_SIZE(file->agents))]);
	mutex_unlock(&file->setup_lock);
	return ret;
}

/* Close and removal may both call this; neither returns while an agent is left. */
void umad_agents_shut(struct umad_file *file)
{
	unsigned int id;

	mutex_lock(&file->setup_lock);
	file->shut = true;
	for (id = 0; id < ARRAY_SIZE(file->agents); id++)
		umad_close_agent(&file->agents[id]);
	mutex_unlock(&file->setup_lock);
}
