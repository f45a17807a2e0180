apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: batch}
spec:
  replicatedJobs:
  - name: workers
    template:
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: work, image: "example.invalid/app:1"}]
