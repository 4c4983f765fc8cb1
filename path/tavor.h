/* SPDX-License-Identifier: GPL-2.0-only */
/* A Tavor HCA is faster with a path MTU of 1K than with its 2K, so it asks for no more. */
#ifndef MADCORE_PATH_TAVOR_H
#define MADCORE_PATH_TAVOR_H

#include "mad/send_buf.h"

void mad_path_narrow_for_tavor(struct mad_send *send);

#endif
