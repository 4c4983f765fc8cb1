// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kstrtox.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "port/params.h"

#define QUEUE_SIZE_MIN	64
#define QUEUE_SIZE_MAX	8192

int mad_send_queue_size = 128;
module_param_named(send_queue_size, mad_send_queue_size, int, 0444);
MODULE_PARM_DESC(send_queue_size, "Depth of the send queues of QP0 and QP1 (64 to 8192)");

int mad_recv_queue_size = 512;
module_param_named(recv_queue_size, mad_recv_queue_size, int, 0444);
MODULE_PARM_DESC(recv_queue_size, "Depth of the receive queues of QP0 and QP1 (64 to 8192)");

#define PARAM_INFO(id, name, value, min, max, flags, text)	{ #name, value, min, max, flags },
#define PARAM_DEFAULT(id, name, value, ...)			value,

const struct mad_param_info mad_param_infos[MAD_PARAM_COUNT] = { MAD_PARAMS(PARAM_INFO) };
struct mad_params mad_params __read_mostly = { { MAD_PARAMS(PARAM_DEFAULT) } };

static const char * const switch_names[] = {
	[MAD_OFF] = "off", [MAD_ON] = "on", [MAD_AUTO] = "auto"
};

/* Returns an enum mad_param_id, or -ENOENT. */
int mad_params_find(const char *name)
{
	int id;

	for (id = 0; id < MAD_PARAM_COUNT; id++)
		if (!strcmp(name, mad_param_infos[id].name))
			return id;
	return -ENOENT;
}

/* Returns 0 or -ERANGE. A port's @value may be MAD_PARAM_INHERITED. */
int mad_params_set(struct mad_params *params, enum mad_param_id id, u32 value)
{
	const struct mad_param_info *info = &mad_param_infos[id];
	bool inherits = value == MAD_PARAM_INHERITED && params != &mad_params;

	if (!inherits && (value < info->min || value > info->max))
		return -ERANGE;
	WRITE_ONCE(params->values[id], value);
	return 0;
}

static enum mad_param_id id_of(const struct kernel_param *param)
{
	return (u32 *)param->arg - mad_params.values;
}

static int mad_param_parse_switch(const char *text, u32 *value)
{
	bool on = false;
	int ret = kstrtobool(text, &on);

	*value = ret ? MAD_AUTO : on;
	return ret && !sysfs_streq(text, switch_names[MAD_AUTO]) ? ret : 0;
}

static int mad_param_store(const char *text, const struct kernel_param *param)
{
	enum mad_param_id id = id_of(param);
	u32 value;
	int ret;

	ret = mad_param_infos[id].flags & MAD_SWITCH ? mad_param_parse_switch(text, &value) :
						       kstrtou32(text, 0, &value);
	return ret || mad_params_set(&mad_params, id, value) ? -EINVAL : 0;
}

static int mad_param_show(char *text, const struct kernel_param *param)
{
	enum mad_param_id id = id_of(param);
	u32 value = READ_ONCE(mad_params.values[id]);

	if (mad_param_infos[id].flags & MAD_SWITCH)
		return sysfs_emit(text, "%s\n", switch_names[value]);
	return sysfs_emit(text, "%u\n", value);
}

static const struct kernel_param_ops mad_param_ops = {
	.set = mad_param_store,
	.get = mad_param_show,
};

#define MODULE_PARAM(id, name, value, min, max, flags, text)					\
	module_param_cb(mad_##name, &mad_param_ops, &mad_params.values[MAD_PARAM_##id], 0644);	\
	MODULE_PARM_DESC(mad_##name, text);

MAD_PARAMS(MODULE_PARAM)

void mad_params_init(void)
{
	mad_send_queue_size = clamp(mad_send_queue_size, QUEUE_SIZE_MIN, QUEUE_SIZE_MAX);
	mad_recv_queue_size = clamp(mad_recv_queue_size, QUEUE_SIZE_MIN, QUEUE_SIZE_MAX);
}
