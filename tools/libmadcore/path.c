// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The path selectors are the kernel's own source. libmadcore.map does the exporting. */
#include "madcore.h"

#define IGNORE(...)
#define EXPORT_SYMBOL_GPL IGNORE

#include "../../path/selector.c"
