{{- $console := .Values.console }}
{{- $consoleFiles := and $console.enabled (or $console.tlsSecret $console.oidc.clientSecret $console.oidc.caConfigMap) -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "banyan.metadata" (list . "banyan-manager" dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # The leader goes last, once a new pod stands by. The pod that replaces it is ready when that one leads,
  # so a rollout ends with the webhook open. A lone replica has to be overlapped.
  strategy:
    rollingUpdate: {{ if gt (int .Values.replicas) 1 }}{maxSurge: 0, maxUnavailable: 1}{{ else }}{maxSurge: 1, maxUnavailable: 0}{{ end }}
  # The Service follows the leader's label a moment later.
  minReadySeconds: 2
  selector:
    matchLabels: {{- include "banyan.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "banyan.labels" . | fromYaml) (default (dict) .Values.podLabels) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: banyan-manager
      enableServiceLinks: false
      # The user is the image's, or whichever the cluster assigns.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: {{ include "banyan.image" .Values.image | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - manager
            {{- range $flag, $value := include "banyan.flags" . | fromYaml }}
            {{- if $value }}
            - {{ printf "--%s=%v" $flag $value | quote }}
            {{- end }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - {name: webhook, containerPort: 9443}
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            {{- if $console.enabled }}
            - {name: console, containerPort: 8443}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          {{- with .Values.resources }}
          resources: {{- toYaml . | nindent 12 }}
          {{- end }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
      {{- if $consoleFiles }}
          volumeMounts:
            - {name: console, mountPath: /etc/banyan/console, readOnly: true}
      volumes:
        - name: console
          projected:
            sources:
              {{- with $console.tlsSecret }}
              - secret: {name: {{ quote . }}, items: [{key: tls.crt, path: tls.crt}, {key: tls.key, path: tls.key}]}
              {{- end }}
              {{- with $console.oidc.clientSecret }}
              - secret: {name: {{ quote . }}, items: [{key: client-secret, path: client-secret}]}
              {{- end }}
              {{- with $console.oidc.caConfigMap }}
              - configMap: {name: {{ quote . }}, items: [{key: ca.crt, path: issuer-ca.crt}]}
              {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "banyan.selector" $ | nindent 14 }}
        {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "banyan.metadata" (list . "banyan-manager" dict) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "banyan.selector" . | nindent 6 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "banyan.metadata" (list . "banyan-manager" dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "banyan.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    # API servers and browsers may call from anywhere.
    - ports: [{port: 9443}, {port: 8081}{{ if $console.enabled }}, {port: 8443}{{ end }}]
    {{- with .Values.metrics.allowFrom }}
    - ports: [{port: 8080}]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
