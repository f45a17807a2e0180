package kind

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/kuberepro/kuberepro/internal/sys/await"
)

const (
	adminConfig = "/etc/kubernetes/admin.conf"
	podNetwork  = "/etc/cni/net.d/10-pods.conflist"
)

// introduceNodes runs while kind creates the cluster. A worker joins by the control plane's name, and Podman
// without its DNS plugin resolves none.
func (c *cluster) introduceNodes(ctx context.Context) {
	_ = await.Success(ctx, time.Hour, "the nodes", func(ctx context.Context) error { // If they never come, kind says so.
		time.Sleep(time.Second)
		all, err := c.provider.ListInternalNodes(c.name)
		if err != nil || len(all) < c.spec.Nodes {
			return errors.Join(err, errors.New("not yet"))
		}
		controlPlane, err := nodeutils.BootstrapControlPlaneNode(all)
		if err != nil {
			return err
		}
		address, _, err := controlPlane.IP()
		if err != nil || address == "" {
			return errors.Join(err, errors.New("not yet"))
		}
		for _, node := range all {
			err = errors.Join(err, node.CommandContext(ctx, "sh", "-c", `echo "$0 $1" >>/etc/hosts`, address, controlPlane.String()).Run())
		}
		return err
	})
}

// joinWorkers lets the control plane take pods as well, so that a cluster has as many usable nodes as were asked for.
func (c *cluster) joinWorkers(ctx context.Context) error {
	if c.spec.Nodes < 2 {
		return nil
	}
	if !c.spec.NodeImage.Official {
		if err := c.routePods(ctx); err != nil {
			return withOutput(err)
		}
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := c.admin.CoreV1().Nodes().Get(ctx, c.name+"-control-plane", metav1.GetOptions{})
		if err != nil {
			return err
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, reservesControlPlane)
		_, err = c.admin.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

// reservesControlPlane matches kubeadm's taints. It sets master up to Kubernetes 1.24, and control-plane from 1.24.
func reservesControlPlane(taint corev1.Taint) bool {
	return taint.Key == "node-role.kubernetes.io/control-plane" || taint.Key == "node-role.kubernetes.io/master"
}

// routePods does what kindnet does in the official image: a range of addresses for each node, and routes between them.
func (c *cluster) routePods(ctx context.Context) error {
	all, controlPlane := c.nodes, c.nodes[0]
	var credentials bytes.Buffer
	if err := controlPlane.CommandContext(ctx, "cat", adminConfig).SetStdout(&credentials).Run(); err != nil {
		return err
	}
	routes := make([]string, len(all))
	for i, node := range all {
		address, _, err := node.IP()
		if err != nil {
			return err
		}
		routes[i] = fmt.Sprintf("ip route add 10.244.%d.0/24 via %s", i, address)
	}
	for i, node := range all {
		script := fmt.Sprintf("set -e; cat >%s; sed -i s,10.244.0.0/24,10.244.%d.0/24, %s", adminConfig+".new", i, podNetwork)
		for _, route := range slices.Delete(slices.Clone(routes), i, i+1) {
			script += "; " + route
		}
		// kube-proxy has been waiting for these credentials.
		script += "; mv " + adminConfig + ".new " + adminConfig
		if err := node.CommandContext(ctx, "sh", "-c", script).SetStdin(bytes.NewReader(credentials.Bytes())).Run(); err != nil {
			return err
		}
	}
	return nil
}
