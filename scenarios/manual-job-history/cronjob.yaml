apiVersion: batch/v1
kind: CronJob
metadata: {name: sweep}
spec:
  schedule: "${{ values.schedule }}"
  successfulJobsHistoryLimit: 0
  failedJobsHistoryLimit: 0
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers: [{name: sweep, image: "example.invalid/kuberepro/succeed:1"}]
