/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What can be set per port. A port follows the module parameter of a setting
 * until it is given a value of its own. No lock is needed to read or change one.
 */
#ifndef MADCORE_MAD_SETTINGS_H
#define MADCORE_MAD_SETTINGS_H

#include <linux/compiler.h>
#include <linux/limits.h>
#include <linux/types.h>

enum mad_setting {
	MAD_SETTING_FOLLOW_REDIRECTS,
	MAD_SETTING_RETRY_BUSY,
	MAD_SETTING_PACE_SA,
	MAD_SETTING_TAVOR,
	MAD_SETTING_MAX_REDIRECTS,
	MAD_SETTING_REDIRECT_AGE_S,
	MAD_SETTING_MAX_SA_WINDOW,
	MAD_SETTING_COUNT
};

/* The values of a switch. Only MAD_SETTING_TAVOR has the last. */
enum mad_switch {
	MAD_OFF,
	MAD_ON,
	MAD_AUTO,
};

#define MAD_FOLLOW_PARAMETER	U32_MAX

struct mad_settings {
	u32 values[MAD_SETTING_COUNT];
};

/* @name is that of the module parameter, less its "mad_". */
struct mad_setting_info {
	const char *name;
	u32 min;
	u32 max;
	bool is_switch;
};

extern const struct mad_setting_info mad_setting_infos[MAD_SETTING_COUNT];
extern struct mad_settings mad_parameters;

void mad_settings_init(struct mad_settings *settings);
/* @value may be MAD_FOLLOW_PARAMETER. Returns 0 or -ERANGE. */
int mad_settings_set(struct mad_settings *settings, enum mad_setting setting, u32 value);

static inline u32 mad_settings_get(const struct mad_settings *settings, enum mad_setting setting)
{
	u32 value = READ_ONCE(settings->values[setting]);

	return value == MAD_FOLLOW_PARAMETER ? READ_ONCE(mad_parameters.values[setting]) : value;
}

#define mad_setting(port, name)	mad_settings_get(&(port)->settings, MAD_SETTING_##name)

#endif
