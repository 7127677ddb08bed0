{{- $name := include "pitwatch.name" . }}
{{- range $stage := splitList " " (include "pitwatch.stages" .) }}
{{- $own := get $.Values $stage }}
{{- $it := list $ $stage }}
{{- $facesPlant := has $stage (list "decoder" "gateway") }}
{{- $tlsSecret := $own.tlsSecret }}
{{- $mountsEvidence := and $facesPlant (not $.Values.evidence.s3.url) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "pitwatch.metadata" $it | nindent 2 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    {{- if and (eq $stage "inference") (eq $.Values.triton.profile "gpu") }}
    # An extra pod would wait for ever for a GPU.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- else }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{ include "pitwatch.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "pitwatch.selector" $it | nindent 8 }}
        {{- if $mountsEvidence }}
        pitwatch/evidence: {{ $name }}
        {{- end }}
      {{- if $facesPlant }}
      annotations:
        {{- include "pitwatch.passwordsChanged" $ | nindent 8 }}
        {{- with $.Values.passwordsSecret }}
        pitwatch/passwords-secret: {{ lookup "v1" "Secret" $.Release.Namespace . | dig "metadata" "resourceVersion" "" | quote }}
        {{- end }}
      {{- end }}
    spec:
      {{- include "pitwatch.pod" (list $ $own 10001) | nindent 6 }}
      serviceAccountName: {{ $name }}-{{ $stage }}
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ include "pitwatch.selector" $it | nindent 14 }}
      {{- if and $mountsEvidence (eq $.Values.evidence.persistence.accessMode "ReadWriteOnce") }}
      # Only one node can mount the evidence.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {pitwatch/evidence: {{ $name }}}}
      {{- end }}
      {{- if eq $stage "inference" }}
      initContainers: {{ include "pitwatch.tritonContainers" $ | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ $stage }}
          {{- include "pitwatch.container" (list $ $.Values.image) | nindent 10 }}
          args: [serve, {{ $stage }}]
          {{- if $facesPlant }}
          envFrom:
            - secretRef: {name: {{ $name }}-passwords}
            {{- with $.Values.passwordsSecret }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          env:
            - {name: PITWATCH_HOST, value: 0.0.0.0}
            - {name: PITWATCH_PROBE_PORT, value: "9090"}
            - {name: PITWATCH_SITE_CONFIG_MAP, value: {{ $name }}-site}
            - {name: PITWATCH_SERVICE_ACCOUNT, value: /var/run/secrets/kubernetes.io/serviceaccount}
            {{- include "pitwatch.kafkaEnv" $ | nindent 12 }}
            {{- include "pitwatch.modelsEnv" $ | nindent 12 }}
            {{- if $facesPlant }}
            {{- include "pitwatch.evidenceEnv" $ | nindent 12 }}
            {{- end }}
            {{- if has $stage (list "rules" "gateway") }}
            {{- include "pitwatch.databaseEnv" $ | nindent 12 }}
            {{- end }}
            {{- if eq $stage "decoder" }}
            - {name: PITWATCH_POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: PITWATCH_POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            {{- else if eq $stage "inference" }}
            - {name: PITWATCH_TRITON, value: "127.0.0.1:8001"}
            {{- else if and (eq $stage "preprocess") $.Values.triton.servesPreprocess }}
            - {name: PITWATCH_TRITON, value: "{{ $name }}-triton:8001"}
            {{- else if eq $stage "gateway" }}
            - {name: PITWATCH_HTTP_PORT, value: "8080"}
            - {name: PITWATCH_GRPC_PORT, value: "50051"}
            {{- include "pitwatch.fromSecret" (list "PITWATCH_ADMIN_TOKEN" (include "pitwatch.secret" $) "admin-token") | nindent 12 }}
            {{- end }}
            {{- if $tlsSecret }}
            - {name: PITWATCH_TLS_CERT, value: /etc/pitwatch/tls/tls.crt}
            - {name: PITWATCH_TLS_KEY, value: /etc/pitwatch/tls/tls.key}
            {{- end }}
            {{- range $own.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 9090}
            {{- if eq $stage "gateway" }}
            - {name: http, containerPort: 8080}
            - {name: grpc, containerPort: 50051}
            {{- end }}
          startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 90}
          livenessProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 5, timeoutSeconds: 3}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}, periodSeconds: 2, timeoutSeconds: 3}
          resources: {{ toJson $own.resources }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: account, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            {{- if $tlsSecret }}
            - {name: tls, mountPath: /etc/pitwatch/tls, readOnly: true}
            {{- end }}
            {{- include "pitwatch.kafkaMount" $ | nindent 12 }}
            {{- include "pitwatch.modelsMount" $ | nindent 12 }}
            {{- if $mountsEvidence }}
            - {name: evidence, mountPath: /var/lib/pitwatch/evidence}
            {{- end }}
            {{- range ternary $.Values.extraVolumeMounts list $facesPlant }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        # Not mounted automatically, so that Triton does not get it.
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
        {{- with $tlsSecret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- include "pitwatch.kafkaVolume" $ | nindent 8 }}
        {{- include "pitwatch.modelsVolume" $ | nindent 8 }}
        {{- if eq $stage "inference" }}
        {{- include "pitwatch.tritonVolumes" $ | nindent 8 }}
        {{- end }}
        {{- if $mountsEvidence }}
        - name: evidence
          {{- include "pitwatch.claimed" (list $ "evidence" $.Values.evidence.persistence) | nindent 10 }}
        {{- end }}
        {{- range ternary $.Values.extraVolumes list $facesPlant }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
{{- if not .Values.evidence.s3.url }}
---
{{ include "pitwatch.claim" (list . "evidence" .Values.evidence.persistence) }}
{{- end }}
