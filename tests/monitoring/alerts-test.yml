# SPDX-License-Identifier: GPL-2.0-only
# For "promtool test rules". Each alert is quiet at first, and then fires for port 1 alone.
rule_files: [../../packaging/monitoring/alerts.yml]
tests:
  - name: MadcoreNotRunning
    interval: 1m
    input_series:
      - {series: 'madcore_up', values: '1 0x20'}
    alert_rule_test:
      - {alertname: MadcoreNotRunning, eval_time: 5m, exp_alerts: []}
      - alertname: MadcoreNotRunning
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: madctl cannot read the MAD layer. Run "madctl status".

  - name: MadcorePortDown
    interval: 1m
    input_series:
      - {series: 'madcore_port_state{port="1"}', values: '4x3 1x9'}
      - {series: 'madcore_check_healthy{port="1"}', values: '1x3 0x9'}
      - {series: 'madcore_port_state{port="2"}', values: '1x13'}
      - {series: 'madcore_check_healthy{port="2"}', values: '1x13'}
    alert_rule_test:
      - {alertname: MadcorePortDown, eval_time: 5m, exp_alerts: []}
      - alertname: MadcorePortDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, port: "1"}
            exp_annotations:
              summary: The port is not active. Run "madctl check".

  - name: MadcorePortFlapping
    interval: 1m
    input_series:
      - {series: 'madcore_port_downs_total{port="1"}', values: '0 1x9 2x9 3x9'}
      - {series: 'madcore_port_downs_total{port="2"}', values: '0 1x29'}
    alert_rule_test:
      - {alertname: MadcorePortFlapping, eval_time: 5m, exp_alerts: []}
      - alertname: MadcorePortFlapping
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, port: "1"}
            exp_annotations:
              summary: The port keeps going down. Look at its cable.

  - name: MadcoreSaSilent
    interval: 1m
    input_series:
      - {series: 'madcore_check_sa_up{port="1"}', values: '1x3 0x9'}
      - {series: 'madcore_check_sa_up{port="2"}', values: '1x6 0 1x6'}
    alert_rule_test:
      - {alertname: MadcoreSaSilent, eval_time: 5m, exp_alerts: []}
      - alertname: MadcoreSaSilent
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, port: "1"}
            exp_annotations:
              summary: The SA does not answer this port. Run "madctl check".

  - name: MadcoreSmFlapping
    interval: 1m
    input_series:
      - {series: 'madcore_sm_lid{port="1"}', values: '1 2x9 1x9 2x9'}
      - {series: 'madcore_sm_lid{port="2"}', values: '1 2x29'}
    alert_rule_test:
      - {alertname: MadcoreSmFlapping, eval_time: 5m, exp_alerts: []}
      - alertname: MadcoreSmFlapping
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, port: "1"}
            exp_annotations:
              summary: The port keeps getting another SM.

  - name: MadcoreAdapterStalled
    interval: 1m
    input_series:
      - {series: 'madcore_events_total{port="1",event="qp_rebuilt"}', values: '0x6 1x9'}
      - {series: 'madcore_events_total{port="2",event="qp_rebuilt"}', values: '5x16'}
    alert_rule_test:
      - {alertname: MadcoreAdapterStalled, eval_time: 5m, exp_alerts: []}
      - alertname: MadcoreAdapterStalled
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, port: "1", event: qp_rebuilt}
            exp_annotations:
              summary: The adapter's send queue has stood still, or its QP has failed. See the kernel log.

  - name: MadcoreRequestsTimingOut
    interval: 1m
    input_series:
      - {series: 'madcore_events_total{port="1",event="timed_out"}', values: '0+120x20'}
      - {series: 'madcore_events_total{port="2",event="timed_out"}', values: '0+10x20'}
    alert_rule_test:
      - {alertname: MadcoreRequestsTimingOut, eval_time: 5m, exp_alerts: []}
      - alertname: MadcoreRequestsTimingOut
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, port: "1", event: timed_out}
            exp_annotations:
              summary: More than one request a second times out. Run "madctl failures".

  - name: MadcoreReaderOverrun
    interval: 1m
    input_series:
      - {series: 'madcore_drops_total{port="1",reason="umad_queue_full"}', values: '0+5x20'}
      - {series: 'madcore_drops_total{port="2",reason="no_owner"}', values: '0+5x20'}
    alert_rule_test:
      - {alertname: MadcoreReaderOverrun, eval_time: 5m, exp_alerts: []}
      - alertname: MadcoreReaderOverrun
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, port: "1", reason: umad_queue_full}
            exp_annotations:
              summary: A client does not keep up, and loses MADs. Run "madctl agent".

  - name: MadcoreSaOverloaded
    interval: 1m
    input_series:
      - {series: 'madcore_sa_waiting{port="1"}', values: '0 9x20'}
      - {series: 'madcore_sa_waiting{port="2"}', values: '0 9 9 0 9 9 0 9 9 0 9 9 0 9 9'}
    alert_rule_test:
      - {alertname: MadcoreSaOverloaded, eval_time: 5m, exp_alerts: []}
      - alertname: MadcoreSaOverloaded
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, port: "1"}
            exp_annotations:
              summary: Queries keep waiting for the SA. Run "madctl top class SA agent".
