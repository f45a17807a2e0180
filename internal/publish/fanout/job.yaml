{{- if .Paths -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: kuberepro
binaryData:
  {{- range $i, $path := .Paths}}
  file-{{$i}}: {{quote (index $.Files $path)}}
  {{- end}}
---
{{end -}}
apiVersion: batch/v1
kind: Job
metadata:
  name: kuberepro
spec:
  completionMode: Indexed
  completions: {{.Work.Shards}}
  parallelism: {{.Work.Shards}}
  # Nothing is retried into a pass, and a shard that dies does not end the others.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: shard
        image: {{quote .Work.Image}}
        imagePullPolicy: IfNotPresent
        # The script of the image. It prints the shard's redacted reports as the end of the log.
        command: [kuberepro-shard, "{{.Work.Shards}}"]
        args:
        {{- range .Work.Arguments}}
        - {{quote .}}
        {{- end}}
        resources:
          requests: {cpu: 500m, memory: 2Gi}
          # A pod runs as many cells at once as these allow: one for each 1.5 GiB, and at most two for each CPU.
          limits: {cpu: "2", memory: 2Gi}
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        {{- if .Paths}}
        volumeMounts:
        - {name: input, mountPath: {{.InputDir}}, readOnly: true}
      volumes:
      - name: input
        configMap:
          name: kuberepro
          items:
          {{- range $i, $path := .Paths}}
          - {key: file-{{$i}}, path: {{quote $path}}}
          {{- end}}
        {{- end}}
