// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kstrtox.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/sysfs.h>

#include "mad/settings.h"

const struct mad_setting_info mad_setting_infos[MAD_SETTING_COUNT] = {
	[MAD_SETTING_FOLLOW_REDIRECTS] = { "follow_redirects", MAD_OFF, MAD_ON, true },
	[MAD_SETTING_RETRY_BUSY] = { "retry_busy", MAD_OFF, MAD_ON, true },
	[MAD_SETTING_PACE_SA] = { "pace_sa", MAD_OFF, MAD_ON, true },
	[MAD_SETTING_TAVOR] = { "tavor", MAD_OFF, MAD_AUTO, true },
	[MAD_SETTING_MAX_REDIRECTS] = { "max_redirects", 0, SZ_4M },
	[MAD_SETTING_REDIRECT_AGE_S] = { "redirect_age_s", 1, 24 * 60 * 60 },
	[MAD_SETTING_MAX_SA_WINDOW] = { "max_sa_window", 2, SZ_16K },
};

struct mad_settings mad_parameters __read_mostly = { {
	[MAD_SETTING_FOLLOW_REDIRECTS] = MAD_ON,
	[MAD_SETTING_RETRY_BUSY] = MAD_ON,
	[MAD_SETTING_PACE_SA] = MAD_ON,
	[MAD_SETTING_TAVOR] = MAD_AUTO,
	[MAD_SETTING_MAX_REDIRECTS] = 3072,
	[MAD_SETTING_REDIRECT_AGE_S] = 300,
	[MAD_SETTING_MAX_SA_WINDOW] = SZ_16K,
} };

static const char * const switch_names[] = {
	[MAD_OFF] = "off", [MAD_ON] = "on", [MAD_AUTO] = "auto"
};

void mad_settings_init(struct mad_settings *settings)
{
	memset32(settings->values, MAD_FOLLOW_PARAMETER, MAD_SETTING_COUNT);
}

int mad_settings_set(struct mad_settings *settings, enum mad_setting setting, u32 value)
{
	const struct mad_setting_info *info = &mad_setting_infos[setting];
	bool follows = value == MAD_FOLLOW_PARAMETER && settings != &mad_parameters;

	if (!follows && (value < info->min || value > info->max))
		return -ERANGE;
	WRITE_ONCE(settings->values[setting], value);
	return 0;
}

static enum mad_setting setting_of(const struct kernel_param *param)
{
	return (u32 *)param->arg - mad_parameters.values;
}

static int parse_switch(const char *text, u32 *value)
{
	bool on = false;
	int ret = kstrtobool(text, &on);

	*value = ret ? MAD_AUTO : on;
	return ret && !sysfs_streq(text, switch_names[MAD_AUTO]) ? ret : 0;
}

static int set_parameter(const char *text, const struct kernel_param *param)
{
	enum mad_setting setting = setting_of(param);
	u32 value;
	int ret;

	ret = mad_setting_infos[setting].is_switch ? parse_switch(text, &value) :
						     kstrtou32(text, 0, &value);
	return ret || mad_settings_set(&mad_parameters, setting, value) ? -EINVAL : 0;
}

static int get_parameter(char *text, const struct kernel_param *param)
{
	enum mad_setting setting = setting_of(param);
	u32 value = READ_ONCE(mad_parameters.values[setting]);

	if (mad_setting_infos[setting].is_switch)
		return sysfs_emit(text, "%s\n", switch_names[value]);
	return sysfs_emit(text, "%u\n", value);
}

static const struct kernel_param_ops setting_ops = {
	.set = set_parameter,
	.get = get_parameter,
};

#define PARAMETER(name)	(&mad_parameters.values[MAD_SETTING_##name])

module_param_cb(mad_follow_redirects, &setting_ops, PARAMETER(FOLLOW_REDIRECTS), 0644);
MODULE_PARM_DESC(mad_follow_redirects, "Follow a redirect instead of delivering it (on, off)");

module_param_cb(mad_retry_busy, &setting_ops, PARAMETER(RETRY_BUSY), 0644);
MODULE_PARM_DESC(mad_retry_busy, "Repeat a request that is answered with BUSY (on, off)");

module_param_cb(mad_pace_sa, &setting_ops, PARAMETER(PACE_SA), 0644);
MODULE_PARM_DESC(mad_pace_sa, "Pace queries to the SA (on, off)");

module_param_cb(mad_tavor, &setting_ops, PARAMETER(TAVOR), 0644);
MODULE_PARM_DESC(mad_tavor, "Ask for a path MTU of 1K where it is free (auto, on, off)");

module_param_cb(mad_max_redirects, &setting_ops, PARAMETER(MAX_REDIRECTS), 0644);
MODULE_PARM_DESC(mad_max_redirects, "Entries in the redirect cache of a port");

module_param_cb(mad_redirect_age_s, &setting_ops, PARAMETER(REDIRECT_AGE_S), 0644);
MODULE_PARM_DESC(mad_redirect_age_s, "How long a redirect is remembered");

module_param_cb(mad_max_sa_window, &setting_ops, PARAMETER(MAX_SA_WINDOW), 0644);
MODULE_PARM_DESC(mad_max_sa_window, "Queries that a port may have outstanding at one SA");
