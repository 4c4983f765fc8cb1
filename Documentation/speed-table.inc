.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======
Row           Work                                                       Unit     Stock      madcore  Ratio   Floor  Goal            Holds        Spread
============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======
memory        Kernel memory per outstanding request                      bytes    1,024      600      1.71    256    1.7             yes          0.33%
trip-1        Round trip, 1 outstanding                                           13,307     11,885   1.12    9,439  1.1             yes          0.28%
trip-8        Round trip, 8 outstanding                                           5,600      2,934    1.91    1,761                               0.04%
trip-64       Round trip, 64 outstanding                                          5,283      1,976    2.67    949    3               NO           0.08%
trip-256      256 outstanding, random order, mixed timeouts                       5,974      2,003    2.98    967                                 0.08%
trip-1024     1,024, the same                                                     10,586     2,001    5.29    966    5               yes          0.08%
trip-4096     4,096, the same                                                     28,926     2,003    14.44   967                                 0.02%
trip-16384    16,384, the same                                                    101,198    2,002    50.54   966    50              yes          0.15%
trip-65536    65,536, the same                                                    382,176    2,005    191     966    15% of trip-64  yes, +1.5%   0.33%
receive       Unsolicited receive                                                 1,939      912      2.13    489    2               yes          0.01%
cancel        Cancel among 16,384, random order                                   30,810     593      51.94          50              yes          0.36%
rmpp-send     1 MiB RMPP send, per segment                                        10,001     1,005    9.95    613    6               yes          0.96%
rmpp-receive  1 MiB RMPP receive, per segment                                     2,606      1,259    2.07    563    2               yes          0.06%
rmpp-many     1,000 concurrent 4 kB RMPP receives, per segment                    5,932      2,007    2.96    600    5               NO           0.05%
wait-agent    Wait of another agent behind 100 MADs for a 10 ms handler  us       1,000,805  103      9,754          under 200       yes          48.82%
wait-smp      Wait of an SMP behind the same                             us       1,000,808  87       11,548         under 200       yes          0.08%
claims-1      Receive, 1 attribute claimed                                                   1,067                                                0.03%
claims-4096   Receive, 4,096 attributes claimed                                              1,067                   5% of claims-1  yes, -0.0%   0.01%
full-tid      Round trip with a 64-bit TID, 64 outstanding                                   2,192                   15% of trip-64  yes, +11.0%  0.03%
redirect      Round trip by a cached redirect, 64 outstanding                                2,262                   15% of trip-64  yes, +14.5%  0.08%
sa            SA query, 64 outstanding                                            5,310      2,589    2.05                                        0.50%
umad          libibumad round trip, 500 outstanding                               14,371     5,313    2.70           2               yes          0.66%
umad-batch    The same with batched I/O, against stock without                               4,231    3.40           3               yes          0.02%
sweep         OpenSM's first sweep of 1,008 nodes, whole kernel          million  2,276      2,209    1.03
saquery       saquery of those nodes, whole kernel                       million  34         26       1.29                                        3.96%
wall-64       Emulated wall time on 2 CPUs: round trip, 64 outstanding   ns       10,063     3,356    3.00                                        6.75%
wall-agents   The same, 256 outstanding from 4 agents                    ns       10,155     3,591    2.83                                        3.77%
wall-umad     The same, libibumad with 500 outstanding                   ns       23,784     16,095   1.48                                        6.47%
============  =========================================================  =======  =========  =======  ======  =====  ==============  ===========  ======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
