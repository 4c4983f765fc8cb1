// SPDX-License-Identifier: GPL-2.0-only
/*
 * Usage: FUZZ_TARGET=wire|umad|netlink fuzz-driver [LIBFUZZER-ARG...]
 *
 * libFuzzer keeps the inputs that reach new blocks of the kernel or get new results
 * from it. The target decides what new steps are mostly about.
 */
#include <err.h>
#include <sched.h>
#include <stdalign.h>
#include <sys/mman.h>

#include "driver.h"
#include "../libfuzzer.h"

#define INPUTS_PER_SESSION	1000
#define PAGE			4096

/* libFuzzer takes each byte of this section for a counter. */
#pragma clang section bss = "__libfuzzer_extra_counters"
static struct {
	alignas(PAGE) __u8 blocks[FUZZ_BLOCKS];
	__u8 results[PAGE];
} coverage;
#pragma clang section bss = ""

static const __u8 *ever_reached;
static void (*scenario)(struct input *input);
static unsigned long inputs, steps[STEP_KINDS];
static int journal;

static struct input parse(const __u8 *data, size_t size)
{
	struct input input = {};

	while (input.count < MAX_STEPS && size >= (input.count + 1) * sizeof(struct step) &&
	       data[input.count * sizeof(struct step)] % STEP_KINDS != STEP_END)
		input.count++;
	memcpy(input.steps, data, input.count * sizeof(struct step));
	return input;
}

static void mutate_once(struct input *input)
{
	size_t at = below(input->count), after = input->count - at - 1;
	struct step *step = &input->steps[at], other;
	/* Headers come first, and decide the most. */
	size_t offset = below(ONE_OF(32, 80, 128, 160, sizeof(*step) - 8));

	switch (input->count ? below(16) : 0) {
	case 0 ... 1:
		input->count = 0;
		scenario(input);
		break;
	case 2 ... 3:
		scenario(input);
		break;
	case 4:
		(below(2) ? wire_scenario : umad_scenario)(input);
		break;
	case 5 ... 6:
		memmove(step, step + 1, after * sizeof(*step));
		input->count -= input->count > 1;
		break;
	case 7:
		*add_step(input, STEP_END, 0) = *step;
		break;
	case 8:
		other = input->steps[input->count - 1];
		input->steps[input->count - 1] = *step;
		*step = other;
		break;
	default:
		fuzzer_mutate_bytes((__u8 *)step + offset, 8, 8);
	}
}

size_t fuzzer_mutate(__u8 *data, size_t size, size_t room, unsigned int seed)
{
	struct input input = parse(data, size);

	seed_choices(seed);
	mutate_once(&input);
	size = input.count * sizeof(struct step);
	size = size < room ? size : room;
	memcpy(data, input.steps, size);
	return size;
}

int fuzzer_run(const __u8 *data, size_t size)
{
	struct input input = parse(data, size);
	enum fuzz_port port = input.steps[0].port % FUZZ_PORTS;

	if (++inputs % INPUTS_PER_SESSION == 0) {
		session_end();
		session_begin();
		memset(&coverage, 0, sizeof(coverage));
	}
	/* If the kernel dies, this is what is left. Its unused steps end it. */
	EXPECT(pwrite(journal, input.steps, sizeof(input.steps), 0) > 0);

	for (const struct step *step = input.steps; step < input.steps + input.count; step++) {
		unsigned int kind = step->kind % STEP_KINDS, error = run_step(step, port, inputs);

		steps[kind]++;
		coverage.results[((kind * 16 + step->which % 16) * 127 + error) % PAGE] = 1;
	}
	/* libFuzzer gives up if its first input, which has no step, shows nothing. */
	coverage.results[0] = 1;
	end_input();
	session_drain(port);
	return 0;
}

static void finish(void)
{
	unsigned int blocks = 0;

	session_end();
	for (unsigned int i = 0; i < FUZZ_BLOCKS; i++)
		blocks += ever_reached[i];
	printf("made: %lu inputs, %lu packets, %lu reads and writes, %lu ioctls, %lu netlink\n",
	       inputs, steps[STEP_RECEIVE] + steps[STEP_ANSWER],
	       steps[STEP_WRITE] + steps[STEP_READ] + steps[STEP_REPLY], steps[STEP_IOCTL],
	       steps[STEP_NETLINK]);
	printf("blocks: %u\n", blocks);
	print_counters_reached();
}

int fuzzer_initialize(int *argc, char ***argv)
{
	const char *target = getenv("FUZZ_TARGET") ?: "";
	int blocks = open("/dev/fuzz_blocks", O_RDWR);

	scenario = !strcmp(target, "wire") ? wire_scenario :
		   !strcmp(target, "umad") ? umad_scenario :
		   !strcmp(target, "netlink") ? netlink_scenario : NULL;
	if (!scenario)
		errx(EXIT_FAILURE, "FUZZ_TARGET must be wire, umad or netlink");

	EXPECT(mmap(coverage.blocks, FUZZ_BLOCKS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
		    blocks, 0) != MAP_FAILED);
	ever_reached = mmap(NULL, FUZZ_BLOCKS, PROT_READ, MAP_SHARED, blocks, FUZZ_BLOCKS);
	EXPECT(ever_reached != MAP_FAILED);
	journal = open("last-input", O_WRONLY | O_CREAT | O_TRUNC, 0644);

	/* On one CPU, the kernel's workers then finish with a step before the next begins. */
	EXPECT(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}));
	session_begin();
	atexit(finish);
	return 0;
}
