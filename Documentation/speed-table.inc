.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

============  =========================================================  =======  =========  =======  ======  =====  ==============  ==========  =======
Row           Work                                                       Unit     Stock      madcore  Ratio   Floor  Goal            Holds       Spread
============  =========================================================  =======  =========  =======  ======  =====  ==============  ==========  =======
memory        Kernel memory per outstanding request                      bytes    1,024      600      1.71    256    1.7             yes         0.33%
trip-1        Round trip, 1 outstanding                                           13,347     12,115   1.10    9,533  1.1             yes         0.29%
trip-8        Round trip, 8 outstanding                                           5,682      3,129    1.82    1,871                              0.30%
trip-64       Round trip, 64 outstanding                                          5,352      2,208    2.42    1,056  3               NO          0.09%
trip-256      256 outstanding, random order, mixed timeouts                       6,042      2,234    2.70    1,073                              0.16%
trip-1024     1,024, the same                                                     10,655     2,231    4.77    1,073  5               NO          0.06%
trip-4096     4,096, the same                                                     28,998     2,234    12.98   1,072                              0.18%
trip-16384    16,384, the same                                                    101,164    2,232    45.33   1,072  50              NO          0.09%
trip-65536    65,536, the same                                                    382,024    2,237    171     1,072  15% of trip-64  yes, +1.3%  0.51%
receive       Unsolicited receive                                                 1,981      975      2.03    533    2               yes         0.03%
cancel        Cancel among 16,384, random order                                   30,811     592      52.08          50              yes         0.52%
rmpp-send     1 MiB RMPP send, per segment                                        9,999      1,090    9.18    677    6               yes         0.30%
rmpp-receive  1 MiB RMPP receive, per segment                                     2,648      1,763    1.50    606    2               NO          0.04%
rmpp-many     1,000 concurrent 4 kB RMPP receives, per segment                    5,976      2,462    2.43    648    5               NO          0.02%
wait-agent    Wait of another agent behind 100 MADs for a 10 ms handler  us       1,000,808  114      8,746          under 200       yes         65.55%
wait-smp      Wait of an SMP behind the same                             us       1,000,807  91       11,042         under 200       yes         0.01%
claims-1      Receive, 1 attribute claimed                                                   1,131                                               0.02%
claims-4096   Receive, 4,096 attributes claimed                                              1,131                   5% of claims-1  yes, +0.0%  0.00%
full-tid      Round trip with a 64-bit TID, 64 outstanding                                   2,361                   15% of trip-64  yes, +6.9%  0.12%
redirect      Round trip by a cached redirect, 64 outstanding                                2,703                   15% of trip-64  NO, +22.5%  0.04%
sa            SA query, 64 outstanding                                            5,376      2,897    1.86                                       0.20%
umad          libibumad round trip, 500 outstanding                               14,458     5,527    2.62           2               yes         0.58%
umad-batch    The same with batched I/O, against stock without                               4,468    3.24           3               yes         0.38%
sweep         OpenSM's first sweep of 1,008 nodes, whole kernel          million  2,282      2,071    1.10
saquery       saquery of those nodes, whole kernel                       million  33         27       1.20                                       3.77%
wall-64       Emulated wall time on 2 CPUs: round trip, 64 outstanding   ns       30,151     5,539    5.44                                       0.52%
wall-agents   The same, 256 outstanding from 4 agents                    ns       36,380     5,856    6.21                                       97.02%
wall-umad     The same, libibumad with 500 outstanding                   ns       75,260     72,306   1.04                                       249.45%
============  =========================================================  =======  =========  =======  ======  =====  ==============  ==========  =======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
