apiVersion: kuberepro/v1alpha1
kind: Scenario
name: volume-reclaim
title: "The volume of a deleted claim is never reclaimed"
values: {remove: true}
control: {values: {remove: false}}
steps:
- apply: objects.yaml
- require: {that: the pod runs, cel: "object('Pod', 'web').status.phase == 'Running'"}
- delete: {kind: Pod, name: web}
- if: values.remove
  delete: {kind: PersistentVolumeClaim, name: data}
- judge:
    healthy: size(objects('PersistentVolume').filter(v, v.spec.claimRef.namespace == cell.namespace)) == size(objects('PersistentVolumeClaim'))
    symptoms:
      leaked: {cel: "size(objects('PersistentVolume').filter(v, v.spec.claimRef.namespace == cell.namespace)) > size(objects('PersistentVolumeClaim'))", hold: 20s}
