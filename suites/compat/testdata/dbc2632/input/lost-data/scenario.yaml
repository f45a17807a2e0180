# It needs only Kubernetes. The samples of results come from running it.
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: lost-data
title: A ConfigMap is stored without data
requirement: A ConfigMap keeps its data.
group: samples
needs: {kubernetes: ">=1.29"}
standIns: [nothing reads the ConfigMap]
values: {key: a, churn: false}
variants:
  lost: {values: {key: z, churn: true}}
  kept: {values: {key: b}}
control: {}
steps:
- apply: objects.yaml
- apply: objects.yaml
- {if: values.churn, delete: {kind: ConfigMap, name: demo}}
- {if: values.churn, apply: objects.yaml}
- {if: values.churn, delete: {kind: ConfigMap, name: demo}}
- {if: values.churn, apply: objects.yaml}
- {if: values.churn, delete: {kind: ConfigMap, name: demo}}
- {if: values.churn, apply: objects.yaml}
- require: {that: the pod runs, cel: "object('Pod', 'demo').status.phase == 'Running'"}
- judge:
    healthy: {cel: "!has(object('ConfigMap', 'demo').data.z)", say: the data is there}
    symptoms:
      lost: {cel: "has(object('ConfigMap', 'demo').data.z)", say: the data is lost}
known:
- {when: {variant: lost}, outcome: reproduced}
