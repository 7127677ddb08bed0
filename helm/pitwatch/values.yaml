# The site file, as YAML or as text (--set-file site=site.yaml). With none: one simulated camera.
site:

# What ${NAME} stands for in the site: the passwords of cameras and outputs.
passwords: {}
# Or a Secret of your own, with one key for each name.
passwordsSecret: ""

# A Secret with admin-token, kafka-password and postgresql-password, in place of the generated one.
existingSecret: ""

# The site's own registry, for every image.
imageRegistry: ""
imagePullSecrets: []
imagePullPolicy: IfNotPresent
image: {registry: localhost, repository: pitwatch, tag: ""}

# For each volume that names no class of its own. Empty is the cluster's default.
storageClass: ""

# No container has a CPU limit, since throttling would delay alarms.
decoder:
  replicas: 1
  resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 2Gi}}
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 75}
preprocess:
  replicas: 1
  resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 75}
inference:
  replicas: 1
  resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  # On the CPU that Triton uses.
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 75}
rules:
  replicas: 1
  resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 75}
gateway:
  replicas: 1
  resources: {requests: {cpu: 250m, memory: 384Mi}, limits: {memory: 1Gi}}
  autoscaling: {enabled: false, maxReplicas: 4, cpuPercent: 75}
  service: {type: ClusterIP, annotations: {}}
  # Has tls.crt and tls.key. The gateway then serves TLS on both of its ports.
  tlsSecret: ""
  # For the console and the REST API.
  ingress: {host: "", className: "", tlsSecret: "", annotations: {}}
# Each of the five also takes nodeSelector, tolerations, priorityClassName, runtimeClassName and env.

# One in each inference pod.
triton:
  profile: cpu
  instances: 1
  # Preprocess calls Triton's enhancer, in place of its own copy. Triton has no login, so turn this
  # on only where the cluster enforces network policies.
  servesPreprocess: false
  images:
    cpu: {registry: localhost, repository: pitwatch-triton, tag: ""}
    gpu: {registry: localhost, repository: pitwatch-triton-gpu, tag: ""}
  resources: {requests: {cpu: "1", memory: 1Gi}, limits: {memory: 4Gi}}

models:
  # A volume with the site's own model repository, which every node can read.
  existingClaim: ""

evidence:
  # Larger than the site's evidence.max_gb, which is 20 unless set.
  persistence: {size: 25Gi, storageClass: "", existingClaim: "", accessMode: ReadWriteOnce}
  # In place of the volume. The Secret has access-key and secret-key.
  s3: {url: "", endpoint: "", region: us-east-1, existingSecret: ""}

kafka:
  # For new topics: the most replicas that a stage can use.
  partitions: 12
  # With brokers named, the chart brings none.
  external:
    brokers: []
    replicationFactor: 0
    tls: false
    # Has ca.crt.
    caSecret: ""
    # Has tls.crt and tls.key.
    clientCertSecret: ""
    user: ""
    mechanism: SCRAM-SHA-512
    # Has password.
    existingSecret: ""
  image: {registry: docker.io, repository: apache/kafka, tag: 4.1.0}
  persistence: {size: 20Gi, storageClass: "", existingClaim: ""}
  resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}

postgresql:
  # With a host named, the chart brings none. The Secret has password.
  external: {host: "", port: 5432, database: pitwatch, user: pitwatch, sslMode: prefer, existingSecret: ""}
  image: {registry: docker.io, repository: library/postgres, tag: "18.6"}
  persistence: {size: 10Gi, storageClass: "", existingClaim: ""}
  resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 1Gi}}
# Kafka and PostgreSQL also take nodeSelector, tolerations and priorityClassName.

# Files that the site names, such as an output's ca_file. For the decoder and the gateway.
extraVolumes: []
extraVolumeMounts: []

networkPolicy:
  enabled: true
  # Who may reach the console and the APIs, as NetworkPolicy peers. Empty is anyone.
  gatewayFrom: []
  # Who may read the metrics, which need no login.
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # Where cameras, PLCs, webhooks and S3 are, as CIDRs. Empty is anywhere.
  plantNetworks: []
  apiServerPorts: [443, 6443]
  extraEgress: []

monitoring:
  # The PodMonitor and the alert rules, where the Prometheus operator is installed.
  enabled: true
  labels: {}
  dashboardLabels: {grafana_dashboard: "1"}
