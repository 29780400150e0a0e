# Prometheus reads this file as it is. Each rule leaves out the pod, so that a new leader does not restart its clock.
groups:
  - name: banyan
    rules:
      - alert: BanyanHasNoLeader
        expr: absent(banyan_cluster_connected)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No manager leads, or none can be scraped.
          description: Workloads and limits go on, but the tree cannot change and Grants do not expire. See the pods in banyan-system.
      - alert: BanyanClusterDisconnected
        expr: max by (cluster) (banyan_cluster_connected{reason!="Paused"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The manager cannot work in cluster {{ $labels.cluster }}.
          description: No change reaches it, revoked access included. `kubectl describe clusters.banyan.dev {{ $labels.cluster }}` says why.
      - alert: BanyanClusterPaused
        expr: max by (cluster) (banyan_cluster_connected{reason="Paused"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Cluster {{ $labels.cluster }} has seen more than the hub knows, as after a restore.
          description: No change reaches it until a platform admin runs `banyan resume {{ $labels.cluster }}`.
      - alert: BanyanTasksFailing
        expr: max by (cluster) (banyan_tasks{state="failing"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} tasks keep failing in cluster {{ $labels.cluster }}."
          description: "`kubectl describe clusters.banyan.dev {{ $labels.cluster }}` and the manager's log say what is refused."
      - alert: BanyanConvergesSlowly
        expr: histogram_quantile(0.99, sum by (cluster, le) (rate(banyan_convergence_lag_seconds_bucket[10m]))) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Changes take up to {{ $value | humanizeDuration }} to be in force in cluster {{ $labels.cluster }}.
          description: Its API server is slow, or the manager is short of CPU.
      - alert: BanyanNamespacesClosed
        expr: max by (cluster) (banyan_namespaces{state="closed"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} tenant namespaces stay closed in cluster {{ $labels.cluster }}."
          description: They take no pods. `banyan namespaces` lists them, and `banyan describe namespace NAME` says why.
      - alert: BanyanBudgetNearlyUsed
        expr: max by (tenant, resource) (banyan_budget_used / banyan_budget_limit) > 0.9 <= 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Tenant {{ $labels.tenant }} uses {{ $value | humanizePercentage }} of its budget of {{ $labels.resource }}.
          description: What does not fit is refused, a rollout's extra pods included. The owners of its parent can raise the budget.
      - alert: BanyanOverBudget
        expr: max by (tenant, resource) (banyan_budget_used - banyan_budget_limit) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tenant {{ $labels.tenant }} is over its budget of {{ $labels.resource }} by {{ $value | humanize }}.
          description: The budget was lowered, or namespaces moved in. Nothing is evicted, and nothing more is admitted.
      - alert: BanyanBudgetHeld
        expr: max by (tenant) (banyan_budget_held) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No quota is raised under the budget of tenant {{ $labels.tenant }}.
          description: The hub may have been restored. `kubectl describe tenants.banyan.dev {{ $labels.tenant }}` names the members that it waits for.
