/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_AGENT_SETTINGS_H
#define MADCORE_AGENT_SETTINGS_H

struct mad_port;
struct mad_redirect_record;

void mad_settings_save(struct mad_port *port);
void mad_settings_restore(struct mad_port *port);
void mad_settings_retry(struct mad_port *port);
int mad_settings_defer_redirect(struct mad_port *port, const struct mad_redirect_record *record);
void mad_settings_exit(void);

#endif
