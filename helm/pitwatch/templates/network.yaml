{{- define "pitwatch.peers" -}}
- podSelector:
    matchLabels: {{ include "pitwatch.release" (first .) | nindent 6 }}
    matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: {{ toJson (last .) }}}]
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $stages := splitList " " (include "pitwatch.stages" .) }}
{{- $kafkaClients := append $stages "migrate" }}
{{- $databaseClients := list "rules" "gateway" "migrate" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pitwatch.metadata" (list . "closed") | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ include "pitwatch.release" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range $policy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- range $component := concat $kafkaClients (list "kafka" "postgresql" "test") }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "pitwatch.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ include "pitwatch.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if eq $component "kafka" }}
  ingress:
    - ports: [{port: 9092}]
      from: {{ include "pitwatch.peers" (list $ $kafkaClients) | nindent 8 }}
  {{- else if eq $component "postgresql" }}
  ingress:
    - ports: [{port: 5432}]
      from: {{ include "pitwatch.peers" (list $ $databaseClients) | nindent 8 }}
  {{- else if has $component $stages }}
  ingress:
    - ports: [{port: 9090}{{ if eq $component "inference" }}, {port: 8002}{{ end }}]
      from:
        {{- include "pitwatch.peers" (list $ (list "test")) | nindent 8 }}
        {{- range $policy.metricsFrom }}
        - {{ toJson . }}
        {{- end }}
    {{- if and (eq $component "inference") $.Values.triton.servesPreprocess }}
    - ports: [{port: 8001}]
      from: {{ include "pitwatch.peers" (list $ (list "preprocess")) | nindent 8 }}
    {{- else if eq $component "gateway" }}
    - ports: [{port: 8080}, {port: 50051}]
      {{- with $policy.gatewayFrom }}
      from:
        {{- include "pitwatch.peers" (list $ (list "test")) | nindent 8 }}
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if eq $component "test" }}
  egress:
    - to: {{ include "pitwatch.peers" (list $ $stages) | nindent 8 }}
  {{- else if has $component $kafkaClients }}
  egress:
    {{- range $.Values.kafka.external.brokers }}
    - ports: [{port: {{ splitList ":" . | last }}}]
    {{- else }}
    - to: {{ include "pitwatch.peers" (list $ (list "kafka")) | nindent 8 }}
    {{- end }}
    {{- if has $component $databaseClients }}
    {{- if $.Values.postgresql.external.host }}
    - ports: [{port: {{ $.Values.postgresql.external.port }}}]
    {{- else }}
    - to: {{ include "pitwatch.peers" (list $ (list "postgresql")) | nindent 8 }}
    {{- end }}
    {{- end }}
    {{- if and (eq $component "preprocess") $.Values.triton.servesPreprocess }}
    - ports: [{port: 8001}]
      to: {{ include "pitwatch.peers" (list $ (list "inference")) | nindent 8 }}
    {{- end }}
    {{- if has $component $stages }}
    {{- range $policy.apiServerPorts }}
    - ports: [{port: {{ . }}}]
    {{- end }}
    {{- end }}
    {{- if has $component (list "decoder" "gateway") }}
    {{- range $policy.plantNetworks }}
    - to: [{ipBlock: {cidr: {{ quote . }}}}]
    {{- else }}
    - {}
    {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
