/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef MADCORE_SETTINGS_H
#define MADCORE_SETTINGS_H

struct mad_port;

void mad_settings_save(struct mad_port *port);
void mad_settings_restore(struct mad_port *port);
void mad_settings_retry(struct mad_port *port);
void mad_settings_exit(void);

#endif
