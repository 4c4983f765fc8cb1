/* SPDX-License-Identifier: GPL-2.0-only */
/* The few entry points of QEMU 7.2 that the profiler uses. Debian 12 ships no header for them. */
#ifndef BENCH_QEMU_H
#define BENCH_QEMU_H

#include <stddef.h>

#include <linux/types.h>

/* A callback that looks at no register of the guest. */
#define NO_REGISTERS	0

struct qemu_plugin_insn;
struct qemu_plugin_tb;

int qemu_plugin_install(__u64 id, const void *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(__u64 id,
					   void (*call)(__u64 id, struct qemu_plugin_tb *tb));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb,
					  void (*call)(unsigned int cpu, void *data),
					  int registers, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    void (*call)(unsigned int cpu, void *data),
					    int registers, void *data);

__u64 qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
__u64 qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn);

#endif
