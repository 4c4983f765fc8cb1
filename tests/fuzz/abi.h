/* SPDX-License-Identifier: GPL-2.0-only */
/* Between the two modules and fuzz-driver, which are built together. */
#ifndef FUZZ_ABI_H
#define FUZZ_ABI_H

#include <linux/types.h>

/* /dev/fuzz_blocks maps this many counters, then a flag for each that has ever counted. */
#define FUZZ_BLOCKS	0x10000

/* These exist while /dev/fuzz_wire is open, and are umad0 and so on. */
enum fuzz_port { FUZZ_IB, FUZZ_TAVOR, FUZZ_SWITCH, FUZZ_OPA, FUZZ_ROCE, FUZZ_PORTS };

#define FUZZ_SWITCH_PORTS	4
#define FUZZ_PKEY		0x8005
#define FUZZ_MAD_SIZE		256

/* What the firmware does with an SMP of this attribute. It passes on the others. */
enum { FUZZ_ANSWERED = 0x11, FUZZ_CONSUMED, FUZZ_FAILED };

/*
 * write() makes this arrive, with each field cut down to what hardware can report
 * and @data followed by zeros. pread() at FUZZ_LAST_SENT() gives the last packet of
 * a class that left a port, addressed back to it. The ioctl FUZZ_EVENT() upsets a port.
 */
struct fuzz_packet {
	__u8 port;
	__u8 ingress;
	__u8 sl;
	__u8 has_grh;
	__u16 slid;
	__u16 dlid;
	__u16 pkey_index;
	__u16 len;
	__u32 src_qpn;
	__u32 dest_qpn;
	__u32 qkey;
	__u8 data[FUZZ_MAD_SIZE];
	__u8 grh[40];
};

enum fuzz_event { FUZZ_REREGISTER, FUZZ_MOVE_PKEY, FUZZ_FLAP, FUZZ_BREAK_QP, FUZZ_EVENTS };

#define FUZZ_LAST_SENT(port, class)	((port) << 8 | (class))
#define FUZZ_EVENT(event)		_IO(0x1b, 0xf0 + (event))

/* What the linker puts in place of KCOV's function. */
void __wrap___sanitizer_cov_trace_pc(void);

#endif
