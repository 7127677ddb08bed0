{{/*
Triton shares the inference pod: the two are upgraded together, and Triton, which has no login,
listens on loopback unless it serves preprocess. As sidecars these start before inference and stop after it.
*/}}
{{- define "pitwatch.tritonContainers" -}}
{{- $triton := .Values.triton }}
{{- range $name := list "write-models" "follow-models" }}
{{- if or (eq $name "write-models") $.Values.models.existingClaim }}
- name: {{ $name }}
  {{- include "pitwatch.container" (list $ $.Values.image) | nindent 2 }}
  {{- include "pitwatch.smallResources" $ | nindent 2 }}
  args:
    - serve
    - models
    - /srv/triton
    - --profile={{ $triton.profile }}
    - --instances={{ $triton.instances }}
  {{- if eq $name "write-models" }}
    - --once
  {{- else }}
  restartPolicy: Always
  {{- end }}
  {{- with include "pitwatch.modelsEnv" $ }}
  env: {{ nindent 4 . }}
  {{- end }}
  volumeMounts:
    - {name: triton, mountPath: /srv/triton}
    - {name: tmp, mountPath: /tmp}
    {{- include "pitwatch.modelsMount" $ | nindent 4 }}
{{- end }}
{{- end }}
- name: triton
  {{- include "pitwatch.container" (list . (get $triton.images $triton.profile)) | nindent 2 }}
  restartPolicy: Always
  command:
    # A Triton that was killed leaves its shared memory in the pod's volume, which would fill.
    - sh
    - -c
    - rm -f /dev/shm/pitwatch_triton_*; exec "$@"
    - sh
    - tritonserver
    - --model-repository=/srv/triton
    - --backend-config=python,shm-region-prefix-name=pitwatch_triton_
    - --model-control-mode=poll
    - --repository-poll-secs=1
    - --exit-on-error=false
    - --strict-readiness=false
    - --exit-timeout-secs=5
    - --grpc-address={{ ternary "0.0.0.0" "127.0.0.1" $triton.servesPreprocess }}
    - --grpc-port=8001
    - --http-address=127.0.0.1
    - --http-port=8000
    - --metrics-address=0.0.0.0
    - --metrics-port=8002
    - --allow-gpu-metrics={{ eq $triton.profile "gpu" }}
  env:
    - {name: HOME, value: /tmp}
    - {name: PYTHONDONTWRITEBYTECODE, value: "1"}
  ports:
    - {name: triton-metrics, containerPort: 8002}
  {{- $resources := deepCopy $triton.resources }}
  {{- if eq $triton.profile "gpu" }}
  {{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" 1)) }}
  {{- end }}
  resources: {{ toJson $resources }}
  {{- $alive := list "python3" "-c" "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/v2/health/live')" }}
  # TensorRT builds its engines at the start, which can take minutes.
  startupProbe: {exec: {command: {{ toJson $alive }}}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 450}
  livenessProbe: {exec: {command: {{ toJson $alive }}}, periodSeconds: 10, timeoutSeconds: 5}
  volumeMounts:
    - {name: triton, mountPath: /srv/triton, readOnly: true}
    - {name: shm, mountPath: /dev/shm}
    - {name: tmp, mountPath: /tmp}
{{- end }}

{{- define "pitwatch.tritonVolumes" -}}
- {name: triton, emptyDir: {}}
# Each copy of a Python model takes shared memory, and a pod's default is 64 MB.
- {name: shm, emptyDir: {medium: Memory, sizeLimit: {{ mul 512 .Values.triton.instances }}Mi}}
{{- end }}
