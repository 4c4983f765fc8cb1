.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

============  =========================================================  =======  =========  =======  ======  =====  ======
Row           Work                                                       Unit     Stock      madcore  Ratio   Floor  Spread
============  =========================================================  =======  =========  =======  ======  =====  ======
memory        Kernel memory per outstanding request                      bytes    1,024      646      1.59    256    0.14%
trip-1        Round trip, 1 outstanding                                           13,330     12,257   1.09    9,417  0.00%
trip-8        Round trip, 8 outstanding                                           5,615      3,812    1.47    1,775  0.03%
trip-64       Round trip, 64 outstanding                                          5,294      2,974    1.78    959    0.11%
trip-256      256 outstanding, random order, mixed timeouts                       5,988      3,216    1.86    976    0.04%
trip-1024     1,024, the same                                                     10,597     3,243    3.27    976    0.11%
trip-4096     4,096, the same                                                     28,936     3,249    8.91    976    0.05%
trip-16384    16,384, the same                                                    101,128    3,247    31.14   975    0.09%
trip-65536    65,536, the same                                                    382,071    3,247    118     975    0.03%
receive       Unsolicited receive                                                 1,943      1,292    1.50    494    0.04%
cancel        Cancel among 16,384, random order                                   30,810     657      46.89          0.06%
rmpp-send     1 MiB RMPP send, per segment                                        5,732      1,075    5.33    512    3.36%
rmpp-receive  1 MiB RMPP receive, per segment                                     2,611      1,790    1.46    569    0.04%
rmpp-many     1,000 concurrent 4 kB RMPP receives, per segment                    5,942      2,513    2.36    606    0.03%
wait-agent    Wait of another agent behind 100 MADs for a 10 ms handler  us       1,000,806  91       10,971         0.16%
wait-smp      Wait of an SMP behind the same                             us       1,000,808  84       11,922         3.87%
claims-1      Receive, 1 attribute claimed                                                   1,449                   0.02%
claims-4096   Receive, 4,096 attributes claimed                                              1,448                   0.08%
full-tid      Round trip with a 64-bit TID, 64 outstanding                                   3,070                   0.04%
redirect      Round trip by a cached redirect, 64 outstanding                                3,580                   0.03%
captured      Round trip during a capture, 64 outstanding                                    5,164                   0.00%
sa            SA query, 64 outstanding                                            5,320      3,754    1.42           0.04%
umad          libibumad round trip, 500 outstanding                               14,444     6,797    2.13           0.48%
umad-batch    The same, with batched I/O                                                     5,748                   0.44%
sweep         OpenSM's first sweep of 1,008 nodes, whole kernel          million  2,244      2,221    1.01
saquery       saquery of those nodes, whole kernel                       million  32         25       1.29           4.83%
wall-64       Emulated wall time on 2 CPUs: round trip, 64 outstanding   ns       16,069     5,059    3.18           6.03%
wall-agents   The same, 256 outstanding from 4 agents                    ns       16,200     4,912    3.30           12.02%
wall-umad     The same, libibumad with 500 outstanding                   ns       26,641     15,331   1.74           19.41%
============  =========================================================  =======  =========  =======  ======  =====  ======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
