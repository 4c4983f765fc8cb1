# SPDX-License-Identifier: GPL-2.0-only
# Alerts on the default series of madcore-metrics.timer. List this file under rule_files.
groups:
  - name: madcore
    rules:
      - alert: MadcoreNotRunning
        expr: madcore_up == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: madctl cannot read the MAD layer. Run "madctl status".

      - alert: MadcorePortDown
        expr: madcore_port_state < 4 and madcore_check_healthy == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The port is not active. Run "madctl check".

      - alert: MadcorePortFlapping
        expr: increase(madcore_port_downs_total[30m]) > 2.5
        labels: {severity: warning}
        annotations:
          summary: The port keeps going down. Look at its cable.

      - alert: MadcoreSaSilent
        expr: madcore_check_sa_up == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: The SA does not answer this port. Run "madctl check".

      - alert: MadcoreSmFlapping
        expr: changes(madcore_sm_lid[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: The port keeps getting another SM.

      - alert: MadcoreAdapterStalled
        expr: increase(madcore_events_total{event=~"send_stalled|qp_rebuilt"}[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: The adapter's send queue has stood still, or its QP has failed. See the kernel log.

      - alert: MadcoreRequestsTimingOut
        expr: rate(madcore_events_total{event="timed_out"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than one request a second times out. Run "madctl failures".

      - alert: MadcoreReaderOverrun
        expr: rate(madcore_drops_total{reason=~"umad_queue_full|umad_no_memory|agent_full|subscriber_full"}[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A client does not keep up, and loses MADs. Run "madctl agent".

      - alert: MadcoreSaOverloaded
        expr: min_over_time(madcore_sa_waiting[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Queries keep waiting for the SA. Run "madctl top class SA agent".
