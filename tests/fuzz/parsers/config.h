/* SPDX-License-Identifier: GPL-2.0-only */
/* Options of the kernel's that need its compiler, or functions that a program lacks. */
#undef CONFIG_CC_HAS_NAMED_AS
#undef CONFIG_USE_X86_SEG_SUPPORT
#undef CONFIG_CC_HAS_ASM_GOTO_OUTPUT
#undef CONFIG_CC_HAS_ASM_GOTO_TIED_OUTPUT
#undef CONFIG_DEBUG_LIST
#undef CONFIG_LIST_HARDENED
#undef CONFIG_DEBUG_BUGVERBOSE
#undef CONFIG_TRACEPOINTS
