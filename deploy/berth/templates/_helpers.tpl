{{- define "berth.name" -}}
{{ ternary .Release.Name (printf "%s-berth" .Release.Name) (contains "berth" .Release.Name) | trunc 55 | trimSuffix "-" }}
{{- end }}

{{- /* What lies outside the release's namespace is named after it, so that two releases do not collide. */}}
{{- define "berth.role" -}}
{{ .Release.Namespace }}:{{ include "berth.name" . }}
{{- end }}

{{- define "berth.serviceAccount" -}}
{{- if .Values.serviceAccount.create }}
{{- .Values.serviceAccount.name | default (include "berth.name" .) }}
{{- else }}
{{- required "name the existing account in serviceAccount.name" .Values.serviceAccount.name }}
{{- end }}
{{- end }}

{{- define "berth.selector" -}}
app.kubernetes.io/name: berth
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "berth.metadata" -}}
name: {{ include "berth.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "berth.selector" . | nindent 2 }}
{{- end }}

{{- /* Empty at the read-only level. */}}
{{- define "berth.editing" -}}
{{- if eq .Values.rbac.level "editing" }}true
{{- else if ne .Values.rbac.level "read-only" }}{{ fail "rbac.level is read-only or editing" }}
{{- end }}
{{- end }}

{{- define "berth.subjects" -}}
{{- $account := dict "kind" "ServiceAccount" "name" (include "berth.serviceAccount" .) "namespace" .Release.Namespace }}
{{- toYaml (.Values.rbac.subjects | default (list $account)) }}
{{- end }}

{{- define "berth.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}
