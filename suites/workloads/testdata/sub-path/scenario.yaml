apiVersion: kuberepro/v1alpha1
kind: Scenario
name: sub-path
title: A server goes on serving the old file of a ConfigMap that is mounted with subPath

values: {mount: {name: pages, mountPath: /www/index.html, subPath: index.html}}
control:
  values: {mount: {name: pages, mountPath: /www}}

steps:
- apply: web.yaml
- kubectl: {name: page, poll: true, args: [exec, client, --, busybox, timeout, 5, busybox, wget, -qO-, "http://web/"]}
- kubectl: {name: volume, poll: true, args: [exec, web, -c, httpd, --, busybox, cat, /pages/index.html]}
- require:
    that: the server answers under the name of its Service
    cel: command('page').stdout == 'old'
    within: 2m
- kubectl: {name: log, args: [logs, web, -c, httpd]}
- kubectl: {name: input, stdin: input.txt, args: [exec, -i, client, --, busybox, tr, a-z, A-Z]}
- kubectl:
    name: once
    args: [run, once, --image=registry.invalid/busybox:1, --restart=Never, --rm, -i, --, busybox, sh, -c, "busybox sleep 2; busybox wget -qO- http://web.default.svc.cluster.local/; exit 7"]
    mayFail: true
- require:
    that: logs, exec and run have reached their containers
    cel: >-
      command('log').stdout.contains('response:200') && command('input').stdout == 'HELLO\n' &&
      command('once').stdout.contains('old') && command('once').exitCode == 7
    within: 0s
- patch: {kind: ConfigMap, name: pages, ops: [{op: replace, path: /data/index.html, value: new}]}
# A change to the pod has the kubelet update its volumes at once.
- kubectl: {args: [annotate, pod, web, pages=new]}
- judge:
    within: 2m
    healthy: command('page').stdout == 'new'
    symptoms:
      stale:
        cel: command('volume').stdout == 'new' && command('page').stdout == 'old'
        hold: 3s
