// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that counts every instruction that a guest with one CPU runs
 * between two marks. With "-plugin PLUGIN,out=FILE", each such stretch replaces
 * FILE, which has lines of three kinds:
 *
 *	ADDRESS self COUNT	the kernel ran the instruction there COUNT times
 *	ADDRESS after COUNT	that instruction of a module left for the kernel
 *				proper, which ran COUNT before any module did
 *	0 user COUNT		instructions in user space
 */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../marks.h"
#include "qemu.h"

#define KERNEL_SPACE	0xffff800000000000ULL
#define MODULE_SPACE	0xffffffffc0000000ULL

/* What QEMU translates in one piece. It is kept until QEMU exits. */
struct block {
	struct block *next;
	__u64 address;
	__u64 runs;
	__u64 after;
	size_t length;
	__u16 offsets[];
};

int qemu_plugin_version = 1;

static const char *out;
static struct block *blocks;
static __u64 user_instructions;
static __u64 nobody;
static __u64 *charged = &nobody;

static void die(const char *what)
{
	perror(what);
	exit(EXIT_FAILURE);
}

static void ran_module(unsigned int cpu, void *data)
{
	struct block *block = data;

	block->runs++;
	charged = &block->after;
}

static void ran_kernel(unsigned int cpu, void *data)
{
	struct block *block = data;

	block->runs++;
	*charged += block->length;
}

static void ran_user(unsigned int cpu, void *length)
{
	user_instructions += (uintptr_t)length;
	charged = &nobody;
}

static void start(unsigned int cpu, void *unused)
{
	for (struct block *block = blocks; block; block = block->next) {
		block->runs = 0;
		block->after = 0;
	}
	user_instructions = 0;
}

static void write_line(FILE *file, __u64 address, const char *kind, __u64 count)
{
	if (count)
		fprintf(file, "%016llx %s %llu\n", address, kind, count);
}

static void stop(unsigned int cpu, void *unused)
{
	FILE *file = fopen(out, "w");

	if (!file)
		die(out);

	write_line(file, 0, "user", user_instructions);
	for (const struct block *block = blocks; block; block = block->next) {
		for (size_t n = 0; n < block->length; n++)
			write_line(file, block->address + block->offsets[n], "self", block->runs);
		write_line(file, block->address + block->offsets[block->length - 1], "after",
			   block->after);
	}
	if (fclose(file))
		die(out);
}

static void watch_for_mark(struct qemu_plugin_insn *insn)
{
	const char *bytes = qemu_plugin_insn_data(insn);
	size_t opcode_size = strlen(MARK_OPCODE);
	__u32 mark;

	if (qemu_plugin_insn_size(insn) != opcode_size + sizeof(mark) ||
	    memcmp(bytes, MARK_OPCODE, opcode_size))
		return;

	memcpy(&mark, bytes + opcode_size, sizeof(mark));
	if (mark == MARK_START || mark == MARK_STOP)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, mark == MARK_START ? start : stop,
						       NO_REGISTERS, NULL);
}

static void translated(__u64 id, struct qemu_plugin_tb *tb)
{
	__u64 address = qemu_plugin_tb_vaddr(tb);
	size_t length = qemu_plugin_tb_n_insns(tb);
	struct block *block;

	if (address < KERNEL_SPACE || !length) {
		qemu_plugin_register_vcpu_tb_exec_cb(tb, ran_user, NO_REGISTERS, (void *)length);
		return;
	}

	block = malloc(sizeof(*block) + length * sizeof(block->offsets[0]));
	if (!block)
		die("profiler");
	*block = (struct block) { .next = blocks, .address = address, .length = length };
	blocks = block;

	for (size_t n = 0; n < length; n++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, n);

		block->offsets[n] = qemu_plugin_insn_vaddr(insn) - address;
		watch_for_mark(insn);
	}
	qemu_plugin_register_vcpu_tb_exec_cb(tb, address < MODULE_SPACE ? ran_kernel : ran_module,
					     NO_REGISTERS, block);
}

int qemu_plugin_install(__u64 id, const void *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "out=", strlen("out="))) {
		fprintf(stderr, "The profiler takes one argument: out=FILE\n");
		return -1;
	}
	out = strdup(argv[0] + strlen("out="));
	if (!out)
		die("profiler");
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	return 0;
}
