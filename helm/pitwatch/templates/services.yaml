{{- range $stage := splitList " " (include "pitwatch.stages" .) }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pitwatch.metadata" (list $ $stage) | nindent 2 }}
  {{- if eq $stage "gateway" }}
  annotations: {{ toJson $.Values.gateway.service.annotations }}
  {{- end }}
spec:
  selector: {{ include "pitwatch.selector" (list $ $stage) | nindent 4 }}
  {{- if eq $stage "gateway" }}
  type: {{ $.Values.gateway.service.type }}
  ports:
    - {name: http, port: 8080, targetPort: http}
    - {name: grpc, port: 50051, targetPort: grpc}
  {{- else }}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
  {{- end }}
{{- end }}
{{- if .Values.triton.servesPreprocess }}
{{- if not .Values.networkPolicy.enabled }}
{{- fail "triton.servesPreprocess needs networkPolicy.enabled, since Triton has no login" }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "pitwatch.metadata" (list . "triton") | nindent 2 }}
spec:
  # The client takes the pods in turn.
  clusterIP: None
  selector: {{ include "pitwatch.selector" (list . "inference") | nindent 4 }}
  ports:
    - {name: grpc, port: 8001}
{{- end }}
{{- with .Values.gateway.ingress }}{{ if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "pitwatch.metadata" (list $ "gateway") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls: [{hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}]
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: {service: {name: {{ include "pitwatch.name" $ }}-gateway, port: {name: http}}}
{{- end }}{{ end }}
