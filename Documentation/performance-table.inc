.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======
Row           Work                                                       Unit     Stock      madcore  Ratio   Floor  Goal            Holds        Spread
============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======
memory        Kernel memory per outstanding request                      bytes    1,024      600      1.71    256    1.7             yes          0.33%
trip-1        Round trip, 1 outstanding                                           13,286     11,886   1.12    9,402  1.1             yes          0.75%
trip-8        Round trip, 8 outstanding                                           5,601      2,933    1.91    1,761                               0.04%
trip-64       Round trip, 64 outstanding                                          5,283      1,975    2.67    949    3               NO           0.07%
trip-256      256 outstanding, random order, mixed timeouts                       5,974      2,001    2.99    967                                 0.05%
trip-1024     1,024, the same                                                     10,587     2,003    5.29    967    5               yes          0.14%
trip-4096     4,096, the same                                                     28,922     2,002    14.45   966                                 0.06%
trip-16384    16,384, the same                                                    101,097    2,008    50.36   966    50              yes          0.51%
trip-65536    65,536, the same                                                    382,037    2,002    191     966    15% of trip-64  yes, +1.4%   0.09%
receive       Unsolicited receive                                                 1,940      912      2.13    489    2               yes          0.03%
cancel        Cancel among 16,384, random order                                   30,812     592      52.01          50              yes          0.17%
rmpp-send     1 MiB RMPP send, per segment                                        10,021     1,000    10.02   613    6               yes          0.22%
rmpp-receive  1 MiB RMPP receive, per segment                                     2,605      1,260    2.07    563    2               yes          0.09%
rmpp-many     1,000 concurrent 4 kB RMPP receives, per segment                    5,932      2,008    2.95    601    5               NO           0.09%
wait-agent    Wait of another agent behind 100 MADs for a 10 ms handler  us       1,000,807  105      9,542          under 200       yes          45.35%
wait-smp      Wait of an SMP behind the same                             us       1,000,806  85       11,748         under 200       yes          3.62%
claims-1      Receive, 1 attribute claimed                                                   1,067                                                0.04%
claims-4096   Receive, 4,096 attributes claimed                                              1,066                   5% of claims-1  yes, -0.0%   0.00%
full-tid      Round trip with a 64-bit TID, 64 outstanding                                   2,193                   15% of trip-64  yes, +11.1%  0.16%
redirect      Round trip by a cached redirect, 64 outstanding                                2,262                   15% of trip-64  yes, +14.5%  0.09%
captured      Round trip during a capture, 64 outstanding                                    4,093                                                0.04%
sa            SA query, 64 outstanding                                            5,311      2,582    2.06                                        0.06%
umad          libibumad round trip, 500 outstanding                               14,373     5,313    2.71           2               yes          0.63%
umad-batch    The same with batched I/O, against stock without                               4,253    3.38           3               yes          0.02%
sweep         OpenSM's first sweep of 1,008 nodes, whole kernel          million  2,269      2,205    1.03
saquery       saquery of those nodes, whole kernel                       million  33         27       1.23                                        3.81%
wall-64       Emulated wall time on 2 CPUs: round trip, 64 outstanding   ns       13,287     4,580    2.90                                        34.72%
wall-agents   The same, 256 outstanding from 4 agents                    ns       14,195     4,165    3.41                                        39.33%
wall-umad     The same, libibumad with 500 outstanding                   ns       42,169     27,519   1.53                                        13.10%
============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
