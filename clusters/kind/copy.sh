# The part of saving and restoring a copy that happens inside a node. The first argument names the function.
set -euo pipefail

manifests=/etc/kubernetes/manifests
# The controllers' manifests wait here until the API server serves.
held=/etc/kubernetes/held

# prints reports whether a command prints anything. A pipe to grep -q would fail when grep ends first.
prints() { [ -n "$("$@")" ]; }

# end SIGNAL NAME ends a process of the control plane, and waits for that.
end() {
  pkill "-$1" -x "$2" || return 0
  while pgrep -x "$2" >/dev/null; do sleep 0.05; done
}

stop_controllers() {
  end KILL kube-controller
  end KILL kube-scheduler
}

# stop_node leaves no container, and gathers in /var the other files that the set-up has changed. It prints the megabytes.
stop_node() {
  # The API server takes its address out of the Service kubernetes, and only then stops listening.
  pkill -TERM -x kube-apiserver
  while prints ss -Hltn 'sport = 6443'; do sleep 0.05; done
  end KILL kube-apiserver
  end TERM etcd
  while prints ctr -n k8s.io tasks ls -q; do
    pkill -KILL -P "$(pgrep -d, containerd-shim)" || true
    sleep 0.1
  done
  ctr -n k8s.io containers ls -q | xargs -r ctr -n k8s.io containers rm
  # The layers are unpacked, so their archives are of no more use. containerd forgets them at once, but deletes them later.
  archives=(find /var/lib/containerd/io.containerd.content.v1.content/blobs/sha256 -type f -size +1M)
  "${archives[@]}" -printf 'sha256:%f\n' | xargs -r ctr -n k8s.io content rm >/dev/null
  systemctl stop containerd
  "${archives[@]}" -delete
  # etcd's log is mostly zeros, which tar leaves out only where they are holes.
  find /var/lib/etcd -name '*.wal' -exec fallocate --dig-holes {} ';'
  # Collecting garbage less often spends memory to save processor time.
  for manifest in $manifests/*.yaml; do
    grep -q '^    env:' "$manifest" || sed -i '/^    image:/i\    env:' "$manifest"
    sed -i '/^    env:/a\    - {name: GOGC, value: "400"}\n    - {name: GOMEMLIMIT, value: 1100MiB}' "$manifest"
  done
  # The controllers would take a second to sign certificates for themselves.
  sed -i -e '/^    - kube-[a-z-]*$/a\    - --tls-cert-file=/serving/kubelet.crt\n    - --tls-private-key-file=/serving/kubelet.key' \
    -e '/^    volumeMounts:/a\    - {name: serving, mountPath: /serving, readOnly: true}' \
    -e '/^  volumes:/a\  - {name: serving, hostPath: {path: /var/lib/kubelet/pki}}' $manifests/kube-{controller-manager,scheduler}.yaml
  printf '\nGOGC=400\n' >>/etc/default/kubelet
  mkdir $held /var/copied
  mv $manifests/kube-{controller-manager,scheduler}.yaml $held
  cp -a --parents $manifests $held /etc/{containerd,cni,default/kubelet} /kind/{kubeadm.conf,old-ipv*,standin} /var/copied
  du -smx /var | cut -f1
}

# pack runs beside the node. It leaves out keys, logs and all traces of pods. The layers of images stay
# outside the archive, since no node writes to them.
pack() {
  for layer in $(find /var/lib/containerd -maxdepth 4 -path '*/io.containerd.snapshotter.v1.overlayfs/snapshots/*/fs'); do
    kept=/copy/layer-$(basename "${layer%/fs}")
    mv "$layer" "$kept"
    ln -s "$kept" "$layer"
  done
  tar -c -f /copy/var.tar -C /var --sparse --numeric-owner --xattrs --xattrs-include='*' --anchored --warning=no-file-ignored \
    --exclude={./log/'*',./lib/cni,./lib/kubelet/{pki,pods},./lib/containerd/io.containerd.grpc.v1.cri/{containers,sandboxes}} .
}

# boot follows the unpacking. kind's entry point puts the node's new address in its files, and kubeadm then makes new keys.
boot() {
  cp -a /var/copied/{etc,kind} /
  rm -rf /var/copied /kind/images
  sed -i /^Wants=kube-proxy/d /etc/systemd/system/kubelet.service.d/*
  exec /usr/local/bin/entrypoint sh -ec '
    kubeadm init phase certs all --config /kind/kubeadm.conf
    kubeadm init phase kubeconfig all --config /kind/kubeadm.conf
    # The kubelet would take a second to sign a certificate for itself. Like that one, nobody trusts this.
    install -D /etc/kubernetes/pki/etcd/server.crt /var/lib/kubelet/pki/kubelet.crt
    install -m 600 /etc/kubernetes/pki/etcd/server.key /var/lib/kubelet/pki/kubelet.key
    exec /sbin/init'
}

# pause_kubelet stops the kubelet once it has started etcd and the API server. It prints the node's address and kubeconfig.
pause_kubelet() {
  until prints ss -Hltn 'sport = 6443' && prints ss -Htn 'dport = 2379'; do sleep 0.2; done
  systemctl stop kubelet
  echo "$(cat /kind/old-ipv4) $(cat /etc/kubernetes/admin.conf)"
}

# start_network returns once the Service kubernetes leads to this node. In the official image kube-proxy is a pod.
start_network() {
  if [ -e /etc/coredns/Corefile ]; then
    systemctl restart --no-block kube-proxy coredns
  else
    systemctl start kubelet
  fi
  until [[ $(iptables-save -t nat) == *"--to-destination $(cat /kind/old-ipv4):6443"* ]]; do sleep 0.1; done
}

start_rest() {
  mv $held/* $manifests
  systemctl start kubelet
  [ ! -e /etc/coredns/Corefile ] || systemctl start coredns
}

"$@"
