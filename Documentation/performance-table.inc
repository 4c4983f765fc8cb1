.. SPDX-License-Identifier: GPL-2.0-only
.. Written by tests/bench/publish.

==============  ===============================================================  =========  =========  =======  =====  =====  =======
Row             Work                                                             Unit       Stock      madcore  Ratio  Floor  Spread
==============  ===============================================================  =========  =========  =======  =====  =====  =======
memory          Kernel memory per outstanding request                            bytes      1,024      698      1.47   256    0.23%
trip-1          Round trip, 1 outstanding                                                   13,328     12,361   1.08   9,416  0.00%
trip-8          Round trip, 8 outstanding                                                   5,617      3,983    1.41   1,774  0.12%
trip-64         Round trip, 64 outstanding                                                  5,293      3,171    1.67   958    0.10%
trip-256        256 outstanding, random order, mixed timeouts                               5,987      3,359    1.78   976    0.20%
trip-1024       1,024, the same                                                             10,597     3,380    3.14   975    0.04%
trip-4096       4,096, the same                                                             28,929     3,388    8.54   975    0.01%
trip-16384      16,384, the same                                                            101,119    3,393    29.80  975    0.22%
trip-65536      65,536, the same                                                            382,064    3,386    113    975    0.07%
receive         Unsolicited receive                                                         1,942      1,331    1.46   493    0.02%
cancel          Cancel among 16,384, random order                                           30,809     2,204    13.98         0.02%
rmpp-send       1 MiB RMPP send, per segment                                                5,727      1,182    4.84   512    5.51%
rmpp-receive    1 MiB RMPP receive, per segment                                             2,610      1,871    1.39   568    1.84%
rmpp-many       1,000 concurrent 4 kB RMPP receives, per segment                            5,941      2,562    2.32   605    0.07%
wait-agent      Wait of another agent behind 100 MADs for a 10 ms handler        us         1,000,806  102      9,822         3.18%
wait-smp        Wait of an SMP behind the same                                   us         1,000,807  102      9,851         2.95%
claims-1        Receive, 1 attribute claimed                                                           1,491                  0.04%
claims-4096     Receive, 4,096 attributes claimed                                                      1,488                  0.00%
full-tid        Round trip with a 64-bit TID, 64 outstanding                                           3,233                  0.06%
redirect        Round trip by a cached redirect, 64 outstanding                                        3,827                  0.03%
captured        Round trip during a capture, 64 outstanding                                            5,428                  0.04%
sa              SA query, 64 outstanding                                                    5,320      4,018    1.32          0.02%
path            The same, for paths that all differ                                         5,321      4,902    1.09          0.03%
path-1          The same, 1 outstanding                                                     13,351     13,256   1.01          0.01%
path-hit        Path query answered from the cache, 64 outstanding                                     2,865                  0.05%
start-resolved  4,096 queries for 32 paths, at an SA that serves 1,000 a second  successes  1,208      4,096    3.39          3.80%
start-sent      What they send                                                   packets    39,128     92       428           1.10%
loss-time       256 KiB table over a cable that loses 1%                         ms         23,186     30       767           0.01%
loss-packets    What it takes; 1,333 without loss                                packets    2,362      1,381    1.71          0.00%
loss-1m         1 MiB table, the same                                            ms                    71                     0.02%
loss-1m-silent  The same, to a receiver that reports no gaps                     ms                    1,046                  0.00%
umad            libibumad round trip, 500 outstanding                                       14,511     7,134    2.03          0.38%
umad-batch      The same, with batched I/O                                                             6,094                  0.24%
umad-lids       libibumad round trip, to 1,008 LIDs in turn                                 14,545     7,964    1.83          0.24%
iommu           Round trip behind an IOMMU, 64 outstanding                                  13,416     3,985    3.37          0.11%
iommu-umad      libibumad round trip behind an IOMMU                                        22,058     7,931    2.78          0.20%
sweep           OpenSM's first sweep of 1,008 nodes, whole kernel                million    2,255      2,207    1.02
saquery         saquery of those nodes, whole kernel                             million    32         26       1.23          1.10%
job-resolved    64 processes resolve 64 peers each, with rdma_cm and OpenSM      successes  4,096      4,096    1.00
job-sent        What they send                                                   packets    4,096      1,285    3.19
job-time        Until the last has its outcome                                   ms         340        157      2.16
again-sent      A second start with the path cache: what it sends                packets               0
again-time      Until the last has its outcome                                   ms                    94
saquery-loss    10 runs of saquery with 1% loss and its default timeout          successes  0          10
wall-64         Emulated wall time on 2 CPUs: round trip, 64 outstanding         ns         19,298     7,924    2.44          117.60%
wall-agents     The same, 256 outstanding from 4 agents                          ns         10,965     7,370    1.49          12.55%
wall-umad       The same, libibumad with 500 outstanding                         ns         27,258     21,273   1.28          17.36%
==============  ===============================================================  =========  =========  =======  =====  =====  =======

Measured with Linux 6.12.122+deb12-amd64 and QEMU 7.2.22.
