# Further public bugs, each on the releases around it.
apiVersion: kuberepro/v1alpha1
kind: Profile
name: corpus
versions:
  kubernetes: [1.23.6, 1.24.3, 1.29.4, 1.31.4, 1.32.3, 1.33.4, 1.34.0, 1.34.3]
  helm: [3.17.1, 3.19.0, 4.0.1, 4.1.0, 4.2.0]
  terraform: [1.5.7, 1.13.5]
  provider-kubernetes: [2.7.1, 2.9.0, 2.12.1, 2.13.0, 2.17.0, 2.18.0, 2.24.0, 2.25.0, 2.25.1, 2.25.2, 2.36.0, 2.38.0, 3.0.0, 3.0.1, 3.1.0]
  provider-helm: [3.0.2, 3.1.1]
  jobset: [0.10.1, 0.12.0]
  prometheus-operator: [0.88.0, 0.91.0]
exclude:
- {scenario: [istio-pod-recreation, redis-loadbalancer-stall, redis-service-update, terraform-restart-policy, terraform-two-apply]}
- {scenario: [cronjob-upgrade-replace, daemonset-no-wait, helm-provider-chart-version, kubeblocks-deleted-instanceset, kuberay-head-service, kuberay-leftovers, kuberay-sidecar, storageclass-expansion], kubernetes: "!=1.33"}
- {scenario: [job-suspended-zero, sidecar-named-port], kubernetes: "<1.31 || 1.34.0"}
- {scenario: cronjob-upgrade-replace, provider-kubernetes: "<2.24 || >2.25"}
- {scenario: daemonset-no-wait, provider-kubernetes: "<2.38"}
- {scenario: storageclass-expansion, provider-kubernetes: "<2.17 || >2.18"}
- {scenario: serviceaccount-timeout, provider-kubernetes: "<2.12 || >2.13"}
- {scenario: serviceaccount-timeout, kubernetes: [1.29, 1.31, 1.32, 1.34]}
- {scenario: [jobset-same-name, prometheus-transition-time], kubernetes: "!=1.33"}
- {scenario: [apply-drops-duplicate, identity-change, istio-extra-template, job-ttl-zero], kubernetes: "!=1.33"}
- {scenario: [headless-warning, upgrade-rolls-statefulsets], kubernetes: "!=1.34"}
- {scenario: helm-rollback-kept, kubernetes: "!=1.34.3"}
- {scenario: apply-ignores-order, kubernetes: "!=1.24 !=1.29"}
- {scenario: scheduler-missing-node, kubernetes: "!=1.29 !=1.33"}
- {scenario: job-ttl-zero, provider-kubernetes: ">2.9"}
- {scenario: identity-change, provider-kubernetes: "<2.36 || >2.38"}
- {scenario: identity-change, terraform: "<1.13"}
- {scenario: [cronjob-upgrade-replace, daemonset-no-wait, helm-provider-chart-version, job-ttl-zero, serviceaccount-timeout, storageclass-expansion], terraform: ">1.5"}
- {scenario: [expose-two-protocols, history-wrong-revision], kubernetes: "!=1.24 !=1.29"}
- {scenario: apply-null-annotation, kubernetes: "!=1.31 !=1.33"}
- {scenario: wait-create-selector, kubernetes: "!=1.32 !=1.33"}
- {scenario: job-resume-start-time, kubernetes: "!=1.33 !=1.34.3"}
- {scenario: [drain-dry-run-hangs, helm-generate-name, helm-null-values, helm-version-suffix, scale-dry-run], kubernetes: "!=1.34.3"}
- {scenario: helm-rollback-kept, helm: "!=3.17.1 !=4.2.0"}
- {scenario: helm-generate-name, helm: "!=4.0.1 !=4.2.0"}
- {scenario: helm-null-values, helm: "<4.1"}
- {scenario: helm-version-suffix, helm: "!=3.19.0 !=4.2.0"}
- {scenario: [cluster-role-selectors, quota-two-expressions, taint-removed-node], kubernetes: "!=1.33"}
- {scenario: [cluster-role-selectors, quota-two-expressions, taint-removed-node], terraform: ">1.5"}
- {scenario: [cluster-role-selectors, quota-two-expressions], provider-kubernetes: "!=2.7.1 !=2.12.1"}
- {scenario: taint-removed-node, provider-kubernetes: "!=2.25.2 !=3.1.0"}
- {scenario: [helm-first-upgrade-server-side, helm-template-empty-line], kubernetes: "!=1.34.3"}
- {scenario: helm-first-upgrade-server-side, helm: "!=4.0.1 !=4.1.0"}
- {scenario: helm-template-empty-line, helm: "<4.1"}
- {scenario: blank-env-from, kubernetes: "!=1.33"}
- {scenario: blank-env-from, terraform: ">1.5"}
- {scenario: blank-env-from, provider-kubernetes: "!=3.1.0"}
- {scenario: paused-surge, kubernetes: "!=1.23 !=1.34.3"}
- {scenario: quick-second-restart, kubernetes: "!=1.24 !=1.29"}
- {scenario: [externalname-endpoints, rollout-status-selector, manual-job-history], kubernetes: "!=1.24 !=1.29"}
- {scenario: [statefulset-early-revision, helm-schema-urn, helm-dry-run-conflict], kubernetes: "!=1.34.3"}
- {scenario: quota-scope-move, kubernetes: "!=1.29 !=1.33"}
- {scenario: status-ratcheting, kubernetes: "!=1.31 !=1.33"}
- {scenario: [label-message, secret-generated-name, write-only-data-dropped, list-unlike-pods], kubernetes: "!=1.33"}
- {scenario: helm-schema-urn, helm: "!=3.19.0 !=4.1.0"}
- {scenario: helm-dry-run-conflict, helm: "!=4.1.0"}
- {scenario: [secret-generated-name, list-unlike-pods], terraform: ">1.5"}
- {scenario: secret-generated-name, provider-kubernetes: "!=2.17.0 !=2.24.0"}
- {scenario: write-only-data-dropped, terraform: "<1.13"}
- {scenario: write-only-data-dropped, provider-kubernetes: "!=3.0.1"}
- {scenario: list-unlike-pods, provider-kubernetes: "!=2.24.0 !=2.38.0"}
