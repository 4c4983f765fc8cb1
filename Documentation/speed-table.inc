.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======
Row           Work                                                       Unit     Stock      madcore  Ratio   Floor  Goal            Holds        Spread
============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======
memory        Kernel memory per outstanding request                      bytes    1,024      600      1.71    256    1.7             yes          0.33%
trip-1        Round trip, 1 outstanding                                           13,285     11,849   1.12    9,435  1.1             yes          0.41%
trip-8        Round trip, 8 outstanding                                           5,600      2,924    1.92    1,760                               0.04%
trip-64       Round trip, 64 outstanding                                          5,283      1,968    2.68    948    3               NO           0.19%
trip-256      256 outstanding, random order, mixed timeouts                       5,973      2,009    2.97    965                                 1.51%
trip-1024     1,024, the same                                                     10,586     1,994    5.31    965    5               yes          0.04%
trip-4096     4,096, the same                                                     28,921     1,998    14.47   966                                 0.38%
trip-16384    16,384, the same                                                    101,198    1,994    50.75   965    50              yes          0.03%
trip-65536    65,536, the same                                                    381,963    1,999    191     965    15% of trip-64  yes, +1.5%   0.48%
receive       Unsolicited receive                                                 1,938      911      2.13    490    2               yes          0.01%
cancel        Cancel among 16,384, random order                                   30,811     592      52.06          50              yes          0.01%
rmpp-send     1 MiB RMPP send, per segment                                        9,990      1,003    9.96    613    6               yes          0.85%
rmpp-receive  1 MiB RMPP receive, per segment                                     2,605      1,259    2.07    562    2               yes          0.05%
rmpp-many     1,000 concurrent 4 kB RMPP receives, per segment                    5,931      2,005    2.96    599    5               NO           0.04%
wait-agent    Wait of another agent behind 100 MADs for a 10 ms handler  us       1,000,807  102      9,770          under 200       yes          39.85%
wait-smp      Wait of an SMP behind the same                             us       1,000,804  87       11,532         under 200       yes          0.24%
claims-1      Receive, 1 attribute claimed                                                   1,068                                                0.03%
claims-4096   Receive, 4,096 attributes claimed                                              1,069                   5% of claims-1  yes, +0.1%   0.03%
full-tid      Round trip with a 64-bit TID, 64 outstanding                                   2,195                   15% of trip-64  yes, +11.5%  0.76%
redirect      Round trip by a cached redirect, 64 outstanding                                2,255                   15% of trip-64  yes, +14.5%  0.15%
sa            SA query, 64 outstanding                                            5,309      2,574    2.06                                        0.01%
umad          libibumad round trip, 500 outstanding                               14,373     5,301    2.71           2               yes          0.64%
umad-batch    The same with batched I/O, against stock without                               4,225    3.40           3               yes          0.00%
sweep         OpenSM's first sweep of 1,008 nodes, whole kernel          million  2,270      2,216    1.02
saquery       saquery of those nodes, whole kernel                       million  34         27       1.26                                        5.60%
wall-64       Emulated wall time on 2 CPUs: round trip, 64 outstanding   ns       10,369     3,600    2.88                                        5.32%
wall-agents   The same, 256 outstanding from 4 agents                    ns       11,215     4,599    2.44                                        29.12%
wall-umad     The same, libibumad with 500 outstanding                   ns       27,313     19,499   1.40                                        5.14%
============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
