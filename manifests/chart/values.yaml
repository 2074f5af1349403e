# The reference for the chart's values. In a European or British cloud region, only image.repository is needed.
# The schema refuses an unknown key or a bad value, and the chart refuses values that contradict each other. A change
# restarts only the pods that it concerns. The pages that are named here are in docs/reference/; start with install.md.

# ---- One site --------------------------------------------------------------------------------------------------------
# Without a scenario, the whole cluster is one site called `cluster`, which these values describe.

# The grid zone, as the feed names it: DE, GB, CAISO_NORTH, ... If empty, that of the nodes' cloud region.
zone: ""
# Power usage effectiveness: the site's watts for each watt of its nodes, from 1 to 10. If null, the cloud provider's
# mean, or 1 outside a cloud.
pue: null
# Where the grid's carbon intensity comes from: electricitymaps, watttime, energy-charts or uk-carbon-intensity. The
# first two need a key. If empty, a feed that needs no key, where the zone has one.
feed: ""
# WattTime's user name. No other feed takes one.
feedUser: ""
# More keys of that feed, as in {url: https://mirror.example} or {apiVersion: 4, requestsPerHour: 1000}. See feeds.md.
feedOptions: {}
# The feed's key or password. It becomes the entry FEED_KEY of a Secret, and Helm keeps it in the release's history.
feedKey: ""
# A Secret of your own, in place of feedKey. `feed` reads its entry FEED_KEY, and a scenario may read any. Serve gets
# each entry as an environment variable, and as a file in /etc/sunward/feeds, which may be rotated without a restart.
feedSecret: ""

# ---- Several sites, or solar and batteries ---------------------------------------------------------------------------

# A live scenario, as a map or as text: --set-file scenario=examples/hybrid.yaml. It replaces zone, pue, feed, feedUser
# and feedOptions. See scenarios.md and feeds.md.
scenario: null
# Text files that the scenario names, by file name: --set-file 'scenarioFiles.load\.csv=load.csv'. They share a
# ConfigMap with the scenario, so together they may take 1 MiB.
scenarioFiles: {}
# The site of nodes without the label sunward.dev/site, such as an autoscaler's new ones. If empty, a scenario's sites
# are found from the nodes' topology labels.
defaultSite: ""

# ---- What Sunward does -----------------------------------------------------------------------------------------------

# Who places pods: `sunward`, or `cluster` for the cluster's own scheduler. With `cluster`, Sunward still decides when
# Jobs and JobSets run, and keeps the ledger. That turns controller.jobs on, and rules out sleep and migration.
placement: sunward
# Only watch the cluster, with read-only rights, and keep the ledger. This rules out the controller.
shadow: false
# Let every held pod and every waiting job go, and hold no more. operations.md does the same without an upgrade.
releaseAll: false
# Give Sunward the new pods of namespaces with the label sunward.dev/enabled=true. This installs a
# MutatingAdmissionPolicy, and does nothing in a cluster that has no such API.
namespaceOptIn: true

# The policy for pods that name none. See policies.md.
policy: marginal
# Parameters by policy, as in {marginal: {objective: money}}.
policies: {}
# Keep a service's replicas on separate nodes and zones, and let a pod's own spreading outrank carbon. With false,
# replicas may all go to the cleanest node.
spread: true

# ---- The programs ----------------------------------------------------------------------------------------------------

# One image holds all of the programs and Redis. None is published, so build and push it with `make release`.
image:
  # Where you pushed it, as in ghcr.io/you/sunward.
  repository: sunward
  # If empty, the tag that `make release KUBE=...` gives for this cluster's minor version, such as 0.2.0-kube1.37.
  tag: ""
  # As sha256:..., in place of the tag.
  digest: ""
  # The pods run only on nodes of this architecture, unless it is `any`. If empty, that of the nodes where they all have
  # the same one, and otherwise amd64. `helm template` and Argo CD see no nodes, so there you must set it for arm64.
  architecture: ""
  # Always, IfNotPresent or Never.
  pullPolicy: IfNotPresent
  # The names of Secrets that log in to the registry.
  pullSecrets: []

# sunward-scheduler places and holds pods. See scheduler.md and holding.md.
scheduler:
  # One leads, and the rest stand by. With shadow or placement=cluster, there is only ever one.
  replicas: 2
  # The weight of Sunward's score, from 1 to 100, against 1 to 3 for each stock plugin. Lower it to give preferred
  # affinity more say.
  weight: 10
  # A pod or job of a higher priority does not inherit a delay. It waits only if it has an annotation of its own.
  maxHeldPriority: 1000
  # More kinds of owner whose annotations Sunward may read, as in [pytorchjobs.kubeflow.org]. It can already read Jobs,
  # CronJobs, JobSets, and the runs of Argo Workflows and Tekton.
  readOwners: []
  # More of the plugin's arguments, as in {staleAfter: 2m}. The controller gets staleAfter and spread too.
  pluginArgs: {}
  # More flags of sunward-scheduler.
  extraArgs: []
  # It caches every pod and node, so raise the memory as the cluster grows.
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

# sunward serve fetches the feeds and keeps the ledger. See serve.md.
serve:
  # How long the ledger keeps detail, if that fits in its volume. Totals are kept for ever.
  retain: 400d
  ledger:
    # The file on the volume. A ledger belongs to one scenario name, step and seed, so name a new file when one of those
    # changes. The old file stays. Sites may change without a new ledger.
    file: ledger.db
    # The size of the claim sunward-ledger. Serve drops its oldest detail to keep within it, so if you enlarge the claim
    # by hand, raise this too.
    size: 5Gi
    # If empty, the cluster's default. Choose block storage, since SQLite's locks are not safe on a network file system.
    storageClass: ""
    # A claim of your own. The size and class above are then ignored, and serve goes by the volume's free space.
    existingClaim: ""
  # More flags of `sunward serve`.
  extraArgs: []
  # Reports that you run with `kubectl exec` count against this memory too.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

# See report.md and metrics.md.
report:
  # Up to 8 labels of pods or their namespaces that reports may group by, as in [team]. They are recorded from then on.
  labels: []
  # Adds metrics of energy and carbon by each of these: `namespace`, or one of the labels above.
  metricsBy: []
  # How many values of each get metrics of their own, up to 1000. The rest are summed.
  metricsLimit: 100

# The chart runs a Redis unless you give an address. See redis.md. For example, with Sentinel and TLS:
#
#   redis:
#     address: sentinel-0.redis:26379,sentinel-1.redis:26379,sentinel-2.redis:26379
#     sentinelMaster: main
#     username: sunward
#     passwordSecret: {name: redis-users, key: sunward}
#     tls: {enabled: true, caSecret: {name: redis-ca}}
#
# `helm get notes sunward -n sunward` then shows the `sunward status` command with the matching flags.
redis:
  # Your own Redis as HOST:PORT, or its sentinels joined by commas.
  address: ""
  # The name under which the sentinels know the master.
  sentinelMaster: ""
  # An ACL user. It needs passwordSecret.
  username: ""
  # The Secret and entry that hold the password. Without a name, your own Redis is sent no password, and the bundled one
  # gets a random password that is kept over upgrades. Argo CD and `helm template` cannot see the old one, so there the
  # password is the token of sunward-redis-token, a service account with no rights. If your cluster allows no lasting
  # tokens, name a Secret here. After a password of the bundled Redis changes, restart all of Sunward's Deployments.
  passwordSecret: {name: "", key: password}
  # Likewise for the sentinels' password, if they have one.
  sentinelPasswordSecret: {name: "", key: password}
  tls:
    # Use TLS for your own Redis and its sentinels. The server's certificate is always checked.
    enabled: false
    # The Secret and entry with the authorities to trust. Without a name, the usual public ones are trusted.
    caSecret: {name: "", key: ca.crt}
    # The name of a Secret with tls.crt and tls.key, for a Redis that asks for a client certificate.
    clientSecret: ""
  # For the bundled Redis.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

# sunward-controller runs if any feature below is enabled, and gets the rights of those features alone. It touches only
# nodes, pods, Services and jobs that opt in. Read operations.md before you turn a feature off.
controller:
  # One leads, and the rest stand by.
  replicas: 2
  # Log what it would do, without the rights to patch or evict. For a controller that has acted, this is like turning
  # its features off. It does not go with kueue or multiKueue, since Kueue would wait for answers.
  dryRun: false
  # See sleep.md.
  sleep:
    # Power empty nodes off and on, and install the admission policy that refuses binds to a sleeping node.
    # Adds the right to patch nodes.
    enabled: false
    # Required for sleep: a Secret with power.yaml, and the files that it names.
    powerSecret: ""
    # How many of the nodes that may sleep stay awake. With 0, all of them may sleep.
    minAwake: 2
  migration:
    # Move pods to cheaper nodes by evicting them.
    # Adds the rights to evict pods, patch nodes, read Jobs and disruption budgets, and keep a ConfigMap.
    enabled: false
    # The most evictions in any hour.
    movesPerHour: 60
  # Send more requests to the replicas where energy is cleanest. See routing.md.
  routing:
    # Set the weights of the backends of Gateway API HTTPRoutes. Adds the rights to read Services and patch HTTPRoutes.
    gateway: false
    # Set them in HAProxy: the runtime API of each process, as HOST:PORT.
    # Adds the rights to read Services and keep a ConfigMap.
    haproxy: []
    # The Service of each HAProxy backend whose name does not give it, as {BACKEND: NAMESPACE/SERVICE}.
    haproxyBackends: {}
  # See jobs.md.
  jobs:
    # Start, pause and scale the Jobs and JobSets that opt in, and install the webhook that makes them start suspended.
    # Adds the rights to patch Jobs and JobSets, and to read their owners, priority classes and sunward-switch.
    enabled: false
    # A Secret with tls.crt and tls.key for the webhook. Without one, the controller makes its own certificate, and gets
    # the rights to update the webhook's Secret and patch its configuration. Whoever can patch that configuration can
    # point it at any object in the cluster, so supply a certificate if that is too much trust.
    certificateSecret: ""
    # certificateSecret needs exactly one of the next two. This is the certificate's authority, as PEM.
    caBundle: ""
    # Or the name of cert-manager's Certificate, in Sunward's namespace.
    certManagerCertificate: ""
  # See kueue.md.
  kueue:
    # Add the AdmissionCheck `sunward`, which does nothing until a ClusterQueue names it. This turns jobs on too.
    # Adds the rights to read and patch Workloads, activate that check, and read MultiKueue's clusters.
    enabled: false
    # How long Kueue puts a waiting job aside at a time, from 4s to 60m. A job that is let go early may wait that long.
    step: 1m
  multiKueue:
    # On a MultiKueue manager, be the dispatcher `sunward.dev/dispatcher`. This turns kueue on too.
    enabled: false
    # If no worker cluster has admitted a job for so long, it is also offered to the next best. From 1s to 60m.
    patience: 1m
  # More flags of sunward-controller.
  extraArgs: []
  # It caches every pod and node, so raise the memory as the cluster grows.
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

# ---- Network, monitoring and pods ------------------------------------------------------------------------------------

networkPolicy:
  # Let only Sunward's pods reach the bundled Redis. The other pods then take connections only on their metrics ports,
  # and on the controller's webhook port.
  enabled: true
  # Who may read the metrics, as the `from` of an ingress rule. The default is any pod of the cluster, and [] is nobody.
  metricsFrom:
    - namespaceSelector: {}

# Each program serves /metrics without a token, behind a Service of its name: the scheduler on HTTPS port 10259 with a
# self-signed certificate, serve on port 9464, and the controller on 8080. See metrics.md.
monitoring:
  # A ServiceMonitor that scrapes them. It needs the Prometheus Operator.
  serviceMonitor: false
  # A PrometheusRule with Sunward's alerts. It needs the Prometheus Operator.
  prometheusRule: false
  # A ConfigMap with the label grafana_dashboard, for Grafana's sidecar.
  dashboard: false
  # Labels for all three, as your Prometheus selects them: {release: kube-prometheus-stack}.
  labels: {}

# For each of Sunward's own pods, those of Helm's hooks included.
pods:
  # Added to the pods' metadata.
  labels: {}
  annotations: {}
  # Added to the selector for Linux and image.architecture.
  nodeSelector: {}
  # As in a pod's spec.
  tolerations: []
  # As in a pod's spec. The chart adds a preference for nodes that never sleep.
  affinity: {}
  # Choose a class whose priority is above that of the pods that Sunward schedules.
  priorityClassName: ""
  # Laid over the pods' restricted security context.
  securityContext: {}

# With true, serve's pod names no fsGroup, since OpenShift chooses the group that owns the ledger's volume. With auto,
# the chart asks the API server whether it is OpenShift.
openshift: auto
