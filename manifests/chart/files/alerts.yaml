# Prometheus rules on the metrics of Sunward. docs/reference/metrics.md lists both.
groups:
  - name: sunward
    rules:
      - alert: SunwardServeDown
        expr: absent(sunward_serve_info)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: sunward serve is not scraped.
          description: If it is down, site data goes stale, and pods are placed by the stock scores.

      - alert: SunwardRedisDown
        expr: sunward_redis_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: sunward serve cannot use Redis.
          description: Pods are placed by the stock scores. Serve's log and /readyz name the cause.

      - alert: SunwardSchedulerSilent
        expr: sunward_heartbeat_age_seconds > 60 and sunward_redis_up == 1 and sunward_shadow_mode == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No scheduler has been heard for {{ $value | humanizeDuration }}.
          description: If none is running, pods that name the scheduler sunward stay pending.

      - alert: SunwardPodOverdue
        expr: sunward_overdue_pods{state="held"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Pods are still held past their latest start: {{ $value }}."
          description: The scheduler should have let them go. Check that one is leading.

      - alert: SunwardJobOverdue
        expr: sunward_overdue_jobs > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Jobs are still suspended past their latest start: {{ $value }}."
          description: Check that a controller leads, and the jobs' events. sunward-controller resume lets all go.

      - alert: SunwardReleasedPodPending
        expr: sunward_overdue_pods{state="released"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Pods that were held have found no node by their latest start: {{ $value }}."
          description: They may miss their deadlines. Their events say why they do not fit.

      - alert: SunwardSiteStale
        expr: sunward_site_fresh == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Site {{ $labels.site }} lacks current data.
          description: Its nodes get neutral scores if the policy needs what is missing. sunward status names the signal and the feed.

      - alert: SunwardMeterRefused
        expr: sunward_site_meter_refused == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The meter of site {{ $labels.site }} reads what its nodes cannot draw.
          description: Their power curves are booked in its place. Check the query's unit, and the node types.

      - alert: SunwardClockSetBack
        expr: sunward_clock_behind_seconds > 60
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The clock of sunward serve is {{ $value | humanizeDuration }} behind its ledger.
          description: Pods are still placed, but nothing is booked until the clock has caught up.

      - alert: SunwardSecondServe
        expr: sunward_other_serve == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Two copies of sunward serve use one Redis.
          description: Only one of them publishes its sites. Stop the other, or give it a Redis of its own.

      - alert: SunwardFeedFailing
        expr: sunward_feed_failing == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Feed {{ $labels.feed }} ({{ $labels.provider }}) is failing.
          description: Its forecast or fallback stands in for as long as it lasts. sunward status names the cause.

      - alert: SunwardLedgerGap
        expr: increase(sunward_gap_seconds_total[30m]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "The ledger has a new gap: {{ $labels.reason }}."
          description: Reports of this period will list it.

      - alert: SunwardLedgerFilling
        expr: >-
          predict_linear(sunward_ledger_used_bytes[1d], 14 * 86400) > sunward_ledger_limit_bytes
          and sunward_ledger_used_bytes > sunward_ledger_limit_bytes / 10
          and sunward_ledger_dropping == 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: The ledger's volume will be full within two weeks.
          description: Its oldest detail then goes before serve.retain says. Totals stay. To keep more, raise serve.ledger.size.

      - alert: SunwardLedgerShort
        expr: sunward_ledger_dropping == 1 and ignoring(detail) sunward_ledger_kept_seconds{detail="pods"} < 35 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The ledger's volume holds less than 35 days of single pods.
          description: Last month's report may have no savings. Raise serve.ledger.size, or lower serve.retain to what fits.

      - alert: SunwardLedgerBlocked
        expr: sunward_ledger_blocked == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Booking waits for room in the ledger's log.
          description: A backup, report or listing in serve's pod has stalled, or something else has filled the volume.

      - alert: SunwardValuesRefused
        expr: increase(sunward_refused_values_total[15m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.reader }} refuses values in Redis.
          description: Something writes malformed or huge values under Sunward's keys. Its log names the last.

      - alert: SunwardNodesUnmetered
        expr: sunward_unmetered_nodes > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Nodes are at no site of the scenario: {{ $value }}."
          description: Their energy is in no report. Label them with sunward.dev/site, or add their site.

      - alert: SunwardLoadUnmet
        expr: sunward_site_power_watts{flow="unmet"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Site {{ $labels.site }} draws more than its stated supply can give.
          description: Either it is short of power, or the scenario understates its grid limit or its stores.

      - alert: SunwardLimitNotKept
        expr: >-
          sunward_site_limit_missing_watts > 0
          or sum without (flow) (sunward_site_power_watts{flow=~"import|unmet"}) - sunward_site_import_limit_watts > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.site }} is over an import limit, or will be. Watts missing: {{ $value }}."
          description: sunward limit says when. Let more work wait or pause, or shed other load.

      - alert: SunwardSchedulerWithoutRedis
        expr: sunward_scheduler_redis_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A scheduler cannot use Redis.
          description: It places pods by the stock scores, and holds none. Its log names the cause.

      - alert: SunwardNodeFailedToWake
        expr: sunward_controller_nodes{state="failed"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Nodes did not wake: {{ $value }}."
          description: Others are woken in their place. Their events name the cause.

      # A counter's series appears with its first count, which increase() alone would miss.
      - alert: SunwardPowerFaults
        expr: >-
          increase(sunward_controller_power_faults_total[30m]) > 0
          or (sunward_controller_power_faults_total > 0 unless sunward_controller_power_faults_total offset 30m)
        labels: {severity: warning}
        annotations:
          summary: "Powering a node off or on has failed: {{ $labels.kind }}."
          description: The controller's log and the node's events name the cause.

      - alert: SunwardRoutingFailing
        expr: increase(sunward_controller_route_failures_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The weights of {{ $labels.proxy }} cannot be read or set.
          description: Requests are still served, but not where a watt is cheapest.
