.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

============  =========================================================  =======  =========  =======  ======  =====  ======
Row           Work                                                       Unit     Stock      madcore  Ratio   Floor  Spread
============  =========================================================  =======  =========  =======  ======  =====  ======
memory        Kernel memory per outstanding request                      bytes    1,024      646      1.59    256    0.14%
trip-1        Round trip, 1 outstanding                                           13,304     12,108   1.10    9,383  0.00%
trip-8        Round trip, 8 outstanding                                           5,607      3,655    1.53    1,763  0.02%
trip-64       Round trip, 64 outstanding                                          5,284      2,815    1.88    949    0.08%
trip-256      256 outstanding, random order, mixed timeouts                       5,977      3,064    1.95    966    0.18%
trip-1024     1,024, the same                                                     10,587     3,085    3.43    966    0.01%
trip-4096     4,096, the same                                                     28,925     3,090    9.36    966    0.08%
trip-16384    16,384, the same                                                    100,979    3,092    32.66   966    0.13%
trip-65536    65,536, the same                                                    381,992    3,089    124     966    0.04%
receive       Unsolicited receive                                                 1,940      1,274    1.52    489    0.03%
cancel        Cancel among 16,384, random order                                   30,810     644      47.88          0.03%
rmpp-send     1 MiB RMPP send, per segment                                        5,095      1,018    5.01    505    42.22%
rmpp-receive  1 MiB RMPP receive, per segment                                     2,606      1,768    1.47    564    0.06%
rmpp-many     1,000 concurrent 4 kB RMPP receives, per segment                    5,937      2,472    2.40    601    0.22%
wait-agent    Wait of another agent behind 100 MADs for a 10 ms handler  us       1,000,806  93       10,771         0.17%
wait-smp      Wait of an SMP behind the same                             us       1,000,806  82       12,171         3.71%
claims-1      Receive, 1 attribute claimed                                                   1,429                   0.06%
claims-4096   Receive, 4,096 attributes claimed                                              1,429                   0.01%
full-tid      Round trip with a 64-bit TID, 64 outstanding                                   3,009                   0.04%
redirect      Round trip by a cached redirect, 64 outstanding                                3,427                   0.39%
captured      Round trip during a capture, 64 outstanding                                    4,993                   0.04%
sa            SA query, 64 outstanding                                            5,310      3,588    1.48           0.02%
umad          libibumad round trip, 500 outstanding                               14,433     6,615    2.18           0.54%
umad-batch    The same, with batched I/O                                                     5,571                   0.70%
sweep         OpenSM's first sweep of 1,008 nodes, whole kernel          million  2,242      2,204    1.02
saquery       saquery of those nodes, whole kernel                       million  33         26       1.26           1.94%
wall-64       Emulated wall time on 2 CPUs: round trip, 64 outstanding   ns       10,680     5,862    1.82           30.48%
wall-agents   The same, 256 outstanding from 4 agents                    ns       9,868      6,807    1.45           12.25%
wall-umad     The same, libibumad with 500 outstanding                   ns       26,634     20,333   1.31           18.02%
============  =========================================================  =======  =========  =======  ======  =====  ======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
