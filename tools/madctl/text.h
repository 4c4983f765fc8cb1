/* SPDX-License-Identifier: GPL-2.0-only */
/* Names of processes and devices are any bytes. Each of these returns a copy to free. */
#ifndef MADCTL_TEXT_H
#define MADCTL_TEXT_H

#include "madctl.h"

/* What the locale cannot show, or a terminal would obey, becomes \xNN. */
char *text_for_terminal(const char *text);
/* What goes between the quotes of a Prometheus label. */
char *text_for_label(const char *text);
/* Of json-c's output: what is not UTF-8 becomes U+FFFD, and every control is escaped. */
char *text_for_json(const char *json);

#endif
