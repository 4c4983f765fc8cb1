.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

==============  ===============================================================  =========  =========  =======  ======  =====  ======
Row             Work                                                             Unit       Stock      madcore  Ratio   Floor  Spread
==============  ===============================================================  =========  =========  =======  ======  =====  ======
memory          Kernel memory per outstanding request                            bytes      1,024      698      1.47    256    0.23%
trip-1          Round trip, 1 outstanding                                                   13,327     12,359   1.08    9,416  0.04%
trip-8          Round trip, 8 outstanding                                                   5,620      3,981    1.41    1,774  0.06%
trip-64         Round trip, 64 outstanding                                                  5,293      3,171    1.67    959    0.24%
trip-256        256 outstanding, random order, mixed timeouts                               5,987      3,356    1.78    975    0.01%
trip-1024       1,024, the same                                                             10,595     3,380    3.13    975    0.10%
trip-4096       4,096, the same                                                             28,927     3,386    8.54    976    0.09%
trip-16384      16,384, the same                                                            101,108    3,388    29.84   975    0.17%
trip-65536      65,536, the same                                                            382,164    3,386    113     975    0.04%
receive         Unsolicited receive                                                         1,942      1,331    1.46    493    0.03%
cancel          Cancel among 16,384, random order                                           30,810     2,203    13.98          0.01%
rmpp-send       1 MiB RMPP send, per segment                                                5,366      1,183    4.53    512    25.89%
rmpp-receive    1 MiB RMPP receive, per segment                                             2,610      1,871    1.39    568    1.59%
rmpp-many       1,000 concurrent 4 kB RMPP receives, per segment                            5,940      2,562    2.32    605    0.04%
wait-agent      Wait of another agent behind 100 MADs for a 10 ms handler        us         1,000,805  102      9,811          3.08%
wait-smp        Wait of an SMP behind the same                                   us         1,000,807  100      10,013         0.00%
claims-1        Receive, 1 attribute claimed                                                           1,490                   0.00%
claims-4096     Receive, 4,096 attributes claimed                                                      1,488                   0.03%
full-tid        Round trip with a 64-bit TID, 64 outstanding                                           3,234                   0.04%
redirect        Round trip by a cached redirect, 64 outstanding                                        3,825                   0.02%
captured        Round trip during a capture, 64 outstanding                                            5,428                   0.02%
sa              SA query, 64 outstanding                                                    5,320      4,018    1.32           0.00%
path            The same, for paths that all differ                                         5,321      4,901    1.09           0.01%
path-1          The same, 1 outstanding                                                     13,354     13,256   1.01           0.01%
path-hit        Path query answered from the cache, 64 outstanding                                     2,865                   0.16%
start-resolved  4,096 queries for 32 paths, at an SA that serves 1,000 a second  successes  1,198      4,096    3.42           2.62%
start-sent      What they send                                                   packets    38,999     92       426            1.10%
loss-time       256 KiB table over a cable that loses 1%                         ms         23,185     30       772            0.22%
loss-packets    What it takes; 1,333 without loss                                packets    2,362      1,381    1.71           0.00%
loss-1m         1 MiB table, the same                                            ms                    71                      1.64%
loss-1m-silent  The same, to a receiver that reports no gaps                     ms                    1,025                   0.09%
umad            libibumad round trip, 500 outstanding                                       14,512     7,123    2.04           0.30%
umad-batch      The same, with batched I/O                                                             6,111                   0.35%
umad-lids       libibumad round trip, to 1,008 LIDs in turn                                 14,546     7,964    1.83           0.20%
iommu           Round trip behind an IOMMU, 64 outstanding                                  13,417     3,982    3.37           0.03%
iommu-umad      libibumad round trip behind an IOMMU                                        22,059     7,935    2.78           0.26%
sweep           OpenSM's first sweep of 1,008 nodes, whole kernel                million    2,246      2,211    1.02
saquery         saquery of those nodes, whole kernel                             million    32         26       1.25           0.74%
job-resolved    64 processes resolve 64 peers each, with rdma_cm and OpenSM      successes  4,096      4,096    1.00
job-sent        What they send                                                   packets    4,096      1,341    3.05
job-time        Until the last has its outcome                                   ms         338        150      2.25
again-sent      A second start with the path cache: what it sends                packets               0
again-time      Until the last has its outcome                                   ms                    96
saquery-loss    10 runs of saquery with 1% loss and its default timeout          successes  0          10
wall-64         Emulated wall time on 2 CPUs: round trip, 64 outstanding         ns         16,108     11,966   1.35           60.33%
wall-agents     The same, 256 outstanding from 4 agents                          ns         18,506     13,423   1.38           7.10%
wall-umad       The same, libibumad with 500 outstanding                         ns         59,879     46,781   1.28           5.26%
==============  ===============================================================  =========  =========  =======  ======  =====  ======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
