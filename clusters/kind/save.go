package kind

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// copyScript does the part of saving and restoring that happens inside a node.
//
//go:embed copy.sh
var copyScript string

const (
	scriptInNode = "/var/lib/kuberepro-copy.sh"
	rootCA       = "kube-root-ca.crt"
	// settleLimit is how long the controllers get to make and place the pods of an original. They do the rest in each copy.
	settleLimit = 5 * time.Second
)

// saved is what the harness keeps of a copy, besides the archive in its volume.
type saved struct {
	Volume, Checksum string
	// Options are those with which kind ran the original's container, where they depend on the machine.
	Options []string
	// Settings are kind's own variables, which chose some of those.
	Settings []string
	// Loads are the images that the harness has put on the node.
	Loads []load
	// StandIn is the stand-in's executable, which so need not be compiled again.
	StandIn []byte
	// AuditLog holds the writes of the set-up, so that the history of an object is the same as in a new cluster.
	AuditLog []byte
}

func kindSettings() []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(os.Environ())), func(variable string) bool { return !strings.HasPrefix(variable, "KIND_") })
}

// MakeCopy implements copies.Backend.
func (b *backend) MakeCopy(ctx context.Context, spec clusters.Spec, name copies.Copy, fill func(context.Context, clusters.Cluster) error) (_ []byte, err error) {
	if release, err := version.Parse(spec.Versions["kubernetes"]); err != nil || version.Compare(release, version.MustParse("1.24.0-0")) < 0 {
		return nil, errors.New("before Kubernetes 1.24, each service account has a token in a Secret")
	}
	logs, err := scratch.New()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, logs.Remove()) }()
	spec.LogDir, spec.Images, spec.OnFailure = logs.Path, nil, func(error) {} // The original pulls no image.
	c, err := b.newCluster(spec)
	if err != nil {
		return nil, err
	}
	c.original = true
	result := saved{Settings: kindSettings()}
	_, err = c.start(ctx, append(c.creation(),
		c.holdPods,
		func(ctx context.Context) error { return fill(ctx, c) },
		c.settle,
		func(ctx context.Context) error { return c.save(ctx, name, &result) },
	)...)
	if err != nil {
		return nil, err
	}
	c.admin = nil // There are no logs to save.
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(result)
	return encoded.Bytes(), errors.Join(err, c.Stop(context.WithoutCancel(ctx)))
}

// inNode runs a function of copyScript in the cluster's only node.
func (c *cluster) inNode(ctx context.Context, function string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, await.StartLimit)
	defer cancel()
	return c.engine.run(ctx, "exec", c.controlPlane(), "bash", scriptInNode, function)
}

func (c *cluster) controlPlane() string { return c.name + "-control-plane" }

// holdPods stops the kubelet and deletes the pods that have run, so that each pod of a copy starts for the first time.
func (c *cluster) holdPods(ctx context.Context) error {
	if err := c.nodes[0].CommandContext(ctx, "sh", "-ec", "cat >$0; systemctl stop kubelet", scriptInNode).SetStdin(strings.NewReader(copyScript)).Run(); err != nil {
		return withOutput(err)
	}
	pods, err := c.admin.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		err = errors.Join(err, c.admin.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0)))
	}
	return err
}

// settle waits a little for every Deployment to have its pods on the node, which saves each copy that time.
func (c *cluster) settle(ctx context.Context) error {
	_ = await.Success(ctx, settleLimit, "the pods", func(ctx context.Context) error {
		deployments, err := c.admin.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, deployment := range deployments.Items {
			if deployment.Status.Replicas < *deployment.Spec.Replicas || deployment.Status.ReadyReplicas > 0 {
				return errors.New("one is missing")
			}
		}
		unplaced, err := c.admin.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName="})
		if err == nil && len(unplaced.Items) > 0 {
			return errors.New("one has no node")
		}
		return err
	})
	tokens, err := c.admin.CoreV1().Secrets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "type=" + string(corev1.SecretTypeServiceAccountToken)})
	if err == nil && len(tokens.Items) > 0 {
		return fmt.Errorf("the token in the Secret %s would not work with new keys", tokens.Items[0].Name)
	}
	return err
}

// save ends the cluster's processes, and writes its files to a new volume.
func (c *cluster) save(ctx context.Context, name copies.Copy, result *saved) (err error) {
	if _, err := c.inNode(ctx, "stop_controllers"); err != nil {
		return err
	}
	log, err := os.ReadFile(c.mounts.auditLog())
	result.AuditLog, result.Loads = log[:bytes.LastIndexByte(log, '\n')+1], slices.Collect(maps.Values(c.registry.loaded))
	result.StandIn = c.registry.standIn.executable
	if err := errors.Join(err, c.forgetOriginal(ctx)); err != nil {
		return err
	}
	if result.Options, err = c.runOptions(ctx); err != nil {
		return err
	}
	size, err := c.inNode(ctx, "stop_node")
	if err != nil {
		return err
	}
	if name.Megabytes, err = strconv.Atoi(size); err != nil {
		return err
	}
	if result.Volume, err = c.engine.addVolume(ctx, name); err != nil {
		return err
	}
	// With kind's label, this container goes with the cluster.
	result.Checksum, err = c.engine.run(ctx, "run", "--label="+clusterLabel+"="+c.name, "--privileged", "--network=none", "--volumes-from="+c.controlPlane(),
		"--volume="+result.Volume+":/copy", "--entrypoint=bash", c.spec.NodeImage.Name, "-ec", "bash "+scriptInNode+" pack; "+checksum)
	return err
}

// forgetOriginal removes what belongs to this one cluster: its events, its leases and its CA.
func (c *cluster) forgetOriginal(ctx context.Context) error {
	core, all := c.admin.CoreV1(), metav1.ListOptions{}
	namespaces, err := core.Namespaces().List(ctx, all)
	if err != nil {
		return err
	}
	for _, namespace := range namespaces.Items {
		err = errors.Join(err,
			core.Events(namespace.Name).DeleteCollection(ctx, metav1.DeleteOptions{}, all),
			c.admin.CoordinationV1().Leases(namespace.Name).DeleteCollection(ctx, metav1.DeleteOptions{}, all),
		)
	}
	return errors.Join(err, c.publishCA(ctx, "", func(string) bool { return true }))
}

// publishCA sets the CA that pods mount in some namespaces. Where it is empty no pod starts.
func (c *cluster) publishCA(ctx context.Context, certificate string, in func(namespace string) bool) error {
	list, err := c.admin.CoreV1().ConfigMaps(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + rootCA})
	if err != nil {
		return err
	}
	for _, published := range list.Items {
		if published.Data = nil; certificate != "" {
			published.Data = map[string]string{corev1.ServiceAccountRootCAKey: certificate}
		}
		if in(published.Namespace) {
			_, failure := c.admin.CoreV1().ConfigMaps(published.Namespace).Update(ctx, &published, metav1.UpdateOptions{FieldManager: "kube-controller-manager"})
			err = errors.Join(err, failure)
		}
	}
	return err
}

// runOptions reads from the node's container what kind has chosen for this machine.
func (c *cluster) runOptions(ctx context.Context) (options []string, _ error) {
	answer, err := c.engine.run(ctx, "container", "inspect", c.controlPlane())
	var containers []struct {
		Config          struct{ Env []string }
		HostConfig      struct{ UsernsMode string }
		Mounts          []struct{ Destination string }
		NetworkSettings struct{ Networks map[string]any }
	}
	if err := errors.Join(err, json.Unmarshal([]byte(answer), &containers)); err != nil {
		return nil, err
	}
	for _, container := range containers {
		for _, variable := range container.Config.Env {
			// A node needs no proxy, whose address may hold a password.
			if name, _, _ := strings.Cut(variable, "="); name == "container" || name == "KUBECONFIG" || strings.HasPrefix(name, "KIND_") {
				options = append(options, "--env="+variable)
			}
		}
		for _, mount := range container.Mounts {
			if mount.Destination == "/dev/mapper" {
				options = append(options, "--volume=/dev/mapper:/dev/mapper")
			}
		}
		for network := range container.NetworkSettings.Networks {
			options = append(options, "--network="+network)
		}
		if container.HostConfig.UsernsMode == "host" {
			options = append(options, "--userns=host")
		}
	}
	return append(options, "--hostname="+c.controlPlane()), nil
}
