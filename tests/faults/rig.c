// SPDX-License-Identifier: GPL-2.0-only
/* The contract suite's harness and rig. Kbuild cannot link one object into two modules. */
#include "tests/contract/harness.c"
#include "tests/contract/rig_adapter.c"
#include "tests/contract/rig_client.c"
#include "tests/contract/rig_rmpp.c"
