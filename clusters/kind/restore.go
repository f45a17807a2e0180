package kind

import (
	"bufio"
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// clusterLabel and roleLabel are how kind finds its containers.
const clusterLabel, roleLabel = "io.x-k8s.kind.cluster", "io.x-k8s.kind.role"

// booted matches the line after which a command may enter a node. An earlier one would upset its cgroups.
var booted = regexp.MustCompile(`Reached target .*Multi-User System`)

// checksum is a command that covers every file of a copy.
const checksum = `find /copy -mindepth 1 -printf '%p %m %U %l\n' -type f -exec cksum {} + | sort | cksum`

// unpack is the entry point of a node from a copy. It runs nothing of the copy before it has checked it.
const unpack = `[ "$(` + checksum + `)" = "$0" ] || { echo the copy is damaged; exit 1; }
tar -x -f /copy/var.tar -C /var --numeric-owner --xattrs '--xattrs-include=*'
exec bash ` + scriptInNode + ` boot`

// StartCopy implements copies.Backend.
func (b *backend) StartCopy(ctx context.Context, spec clusters.Spec, encoded []byte) (clusters.Cluster, error) {
	var from saved
	c, err := b.newCluster(spec)
	if err := errors.Join(err, gob.NewDecoder(bytes.NewReader(encoded)).Decode(&from)); err != nil {
		return nil, err
	}
	if !slices.Equal(from.Settings, kindSettings()) {
		return nil, errors.New("it was made with other settings of kind")
	}
	c.standIn = func() ([]byte, error) { return from.StandIn, nil }
	var address string
	return c.start(ctx,
		c.prepareMounts,
		func(context.Context) error { return os.WriteFile(c.mounts.auditLog(), from.AuditLog, 0o600) },
		func(ctx context.Context) error { return c.boot(ctx, from) },
		func(ctx context.Context) (err error) {
			address, err = c.pauseKubelet(ctx)
			return err
		},
		c.connect,
		c.serveImages,
		func(ctx context.Context) error {
			return errors.Join(c.registry.offer(from.Loads), c.LoadStandIns(ctx, spec.Placeholders...))
		},
		func(ctx context.Context) error { return c.releasePods(ctx, address) },
		c.awaitRestored,
		c.awaitUsable,
		c.startControllers,
	)
}

// dataVolume is the /var of a node from a copy.
func (c *cluster) dataVolume() string { return c.name + "-var" }

// boot runs a node as kind does, with the files of the copy. Of the control plane, it starts only etcd and the API server.
func (c *cluster) boot(ctx context.Context, from saved) error {
	data, options := c.dataVolume()+":/var:nocopy", from.Options
	if c.engine.command == "podman" {
		data += ",suid,exec,dev"
	} else {
		options = append(options, "--init=false", "--security-opt=seccomp=unconfined", "--security-opt=apparmor=unconfined")
	}
	// An engine may go on with a container whose command was ended, so that is not interrupted.
	_, err := c.engine.run(context.WithoutCancel(ctx), slices.Concat([]string{
		"run", "--name=" + c.controlPlane(), "--label=" + clusterLabel + "=" + c.name, "--label=" + roleLabel + "=control-plane",
		"--detach", "--tty", "--privileged", "--cgroupns=private", "--tmpfs=/tmp", "--tmpfs=/run", "--publish=127.0.0.1::6443/tcp",
		"--volume=" + data, "--volume=" + from.Volume + ":/copy:ro", "--volume=/lib/modules:/lib/modules:ro",
		"--volume=" + c.mounts.policy() + ":" + policyInNode + ":ro", "--volume=" + c.mounts.auditLog() + ":" + logInNode,
	}, options, []string{"--entrypoint=bash", c.spec.NodeImage.Name, "-ec", unpack, from.Checksum})...)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, await.StartLimit)
	defer cancel()
	follow := exec.CommandContext(ctx, c.engine.command, "logs", "--follow", c.controlPlane())
	output, err := follow.StdoutPipe()
	if err := errors.Join(err, follow.Start()); err != nil {
		return err
	}
	defer func() {
		cancel()
		_ = follow.Wait() // It has been ended.
	}()
	var console strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if booted.Match(lines.Bytes()) {
			return nil
		}
		console.WriteString(lines.Text() + "\n")
	}
	return fmt.Errorf("the node did not boot:\n%s", process.LastLines(console.String()))
}

// pauseKubelet returns the node's address, and writes the kubeconfig that kind would.
func (c *cluster) pauseKubelet(ctx context.Context) (address string, _ error) {
	published, unpublished := c.engine.run(ctx, "port", c.controlPlane(), "6443/tcp")
	answer, err := c.inNode(ctx, "pause_kubelet")
	address, admin, _ := strings.Cut(answer, " ")
	config, unreadable := clientcmd.Load([]byte(admin))
	if err := errors.Join(unpublished, err, unreadable); err != nil {
		return "", err
	}
	own, name := config.Contexts[config.CurrentContext], "kind-"+c.name
	if own == nil || config.Clusters[own.Cluster] == nil {
		return "", errors.New("kubeadm has written no kubeconfig")
	}
	config.Clusters[own.Cluster].Server = "https://" + published
	return address, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: config.Clusters[own.Cluster]},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: config.AuthInfos[own.AuthInfo]},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, c.Access().Kubeconfig)
}

// releasePods starts the rest of the node once the API server serves, since each part would wait for that with ever longer pauses.
// A pod cannot start before its namespace has the CA, so those of the network go first.
func (c *cluster) releasePods(ctx context.Context, address string) error {
	config, err := clientcmd.BuildConfigFromFlags("", c.Access().Kubeconfig)
	if err != nil {
		return err
	}
	err = await.Success(ctx, await.StartLimit, "the API server", func(ctx context.Context) error {
		// These two hooks sleep for a second, and then find that their objects are there.
		return c.admin.Discovery().RESTClient().Get().AbsPath("/readyz").
			Param("exclude", "poststarthook/rbac/bootstrap-roles").Param("exclude", "poststarthook/scheduling/bootstrap-system-priority-classes").Do(ctx).Error()
	})
	if err == nil {
		err = c.setAddress(ctx, address)
	}
	release := func(function string, in func(namespace string) bool) {
		if err == nil {
			err = c.publishCA(ctx, string(config.CAData), in)
		}
		if err == nil {
			_, err = c.inNode(ctx, function)
		}
	}
	release("start_network", func(namespace string) bool { return namespace == metav1.NamespaceSystem })
	// The default namespace is left to the controller manager, and shows that it works.
	release("start_rest", func(namespace string) bool {
		return namespace != metav1.NamespaceSystem && namespace != metav1.NamespaceDefault
	})
	return err
}

// setAddress gives the Node its new address, which kube-proxy reads only once.
func (c *cluster) setAddress(ctx context.Context, address string) error {
	nodes, err := c.admin.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, node := range nodes.Items {
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}, {Type: corev1.NodeHostName, Address: node.Name}}
		_, err = c.admin.CoreV1().Nodes().UpdateStatus(ctx, &node, metav1.UpdateOptions{FieldManager: "kubelet"})
	}
	return err
}

// awaitRestored waits for signs of life from the controller manager and the kubelet, since the copy's objects say that all is well.
func (c *cluster) awaitRestored(ctx context.Context) error {
	core := c.admin.CoreV1()
	return await.Success(ctx, await.StartLimit, "the copy to come to life", func(ctx context.Context) error {
		published, err := core.ConfigMaps(metav1.NamespaceDefault).Get(ctx, rootCA, metav1.GetOptions{})
		if err != nil || len(published.Data) == 0 {
			return errors.Join(err, errors.New("the controller manager has not published the CA"))
		}
		pods, err := core.Pods(metav1.NamespaceSystem).List(ctx, metav1.ListOptions{LabelSelector: "tier=control-plane"})
		if err != nil || len(pods.Items) < 4 {
			return errors.Join(err, errors.New("a pod of the control plane is missing"))
		}
		return nil
	})
}
