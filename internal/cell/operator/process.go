package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/loopback"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// startProcess creates everything but the workloads, and runs the operator's container as a child process.
func (j *job) startProcess(ctx context.Context) error {
	free, err := loopback.Addresses(4)
	if err != nil {
		return err
	}
	webhook := free[3]
	placeholders := strings.NewReplacer(
		"{health}", free[0].String(), "{metrics}", free[1].String(), "{spare}", free[2].String(), "{kubeconfig}", j.ownKubeconfig(), "{root}", j.root(),
		"{webhook}", webhook.String(), "{host}", webhook.Addr().String(), "{webhookport}", fmt.Sprint(webhook.Port()),
	)
	var all []*unstructured.Unstructured
	for _, p := range j.parts(j.definition.Process.Values.Fill(placeholders)) {
		objects, err := j.objects(p)
		if err == nil {
			err = j.checkReachable(objects)
		}
		if err != nil {
			return err
		}
		j.others = nil
		if err := j.createPart(ctx, p, j.namespace, j.withoutIdle(objects, false)); err != nil {
			return err
		}
		all = append(all, objects...)
	}
	if j.definition.Process.MovesWebhooks() {
		j.routes.add(j.definition.Name, route{j.namespace, j.labels, webhook})
	}
	return j.startServer(ctx, all, placeholders)
}

func (j *job) ownStandIn(what string) { j.StandIn(j.name + " " + what) }

// asProcess gives a pod the little that a process has of one.
func (j *job) asProcess(pod *corev1.Pod) *corev1.Pod {
	pod.Name = j.name
	pod.Namespace = j.namespace
	pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, "default")
	return pod
}

// startServer gives the process its container's arguments, environment and service account.
func (j *job) startServer(ctx context.Context, objects []*unstructured.Unstructured, placeholders *strings.Replacer) error {
	pod, container, err := j.findPod(objects)
	if err != nil {
		return err
	}
	pod = j.asProcess(pod)
	dir := filepath.Join(j.Dir, j.name)
	variables := kubelet.Variables{}
	if err := j.writeKubeconfig(ctx, pod); err != nil {
		return err
	}
	if err := j.writeConfigFiles(ctx, dir, pod.Spec); err != nil {
		return err
	}
	if err := (kubelet.Resolver{Client: j.Client.Typed, Pod: pod, StandIn: j.ownStandIn}).Add(ctx, variables, container); err != nil {
		return err
	}
	if err := j.linkVolumes(ctx, pod, container, variables); err != nil {
		return err
	}
	server := process.Server{Name: j.name, Path: j.entry.Executable(j.executable), Args: variables.Arguments(container), Dir: dir, Env: append(process.GCEnv(), variables.List()...), AllowedCrash: j.allowCrash}
	for _, argument := range j.definition.Process.Args {
		server.Args = append(server.Args, placeholders.Replace(argument))
	}
	for _, variable := range append([]string{"KUBECONFIG={kubeconfig}"}, j.definition.Process.Env...) {
		server.Env = append(server.Env, placeholders.Replace(variable))
	}
	if err := j.Servers.Start(server); err != nil {
		return err
	}
	j.ownStandIn("runs as a process")
	j.ready = func(ctx context.Context) error {
		return askReady(ctx, placeholders.Replace("http://{health}")+j.definition.Process.Ready)
	}
	if err := await.Success(ctx, j.StartLimit, j.name+" to become ready", j.answers); err != nil {
		return j.withLog(err)
	}
	return j.Servers.Exposed()
}

// root is the folder under which a process finds its container's volumes.
func (j *job) root() string { return filepath.Join(j.Dir, j.name, "root") }

func (j *job) linkVolumes(ctx context.Context, pod *corev1.Pod, container corev1.Container, variables kubelet.Variables) error {
	if !j.definition.Process.Uses("{root}") {
		return nil
	}
	volumes := &kubelet.Volumes{Client: j.Client.Typed, Dir: filepath.Join(j.Dir, j.name, "volumes"), Pod: func() *corev1.Pod { return pod }, StandIn: j.ownStandIn}
	if err := errors.Join(os.RemoveAll(j.root()), os.RemoveAll(volumes.Dir)); err != nil {
		return err
	}
	j.cleanUp = volumes.Follow(context.WithoutCancel(ctx))
	if err := await.Success(ctx, j.StartLimit, "its volumes", volumes.Write); err != nil {
		return errors.Join(err, j.certificateTrouble())
	}
	mounts, err := volumes.Mounts(container, variables)
	for _, mount := range mounts {
		link := filepath.Join(j.root(), filepath.Join("/", mount.To))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(mount.From, link))
	}
	return err
}

func (j *job) ownKubeconfig() string { return filepath.Join(j.Dir, j.name, "kubeconfig") }

func (j *job) writeKubeconfig(ctx context.Context, pod *corev1.Pod) error {
	account := pod.Spec.ServiceAccountName
	var token []byte
	// The default account comes a moment after its namespace.
	err := await.Success(ctx, j.StartLimit, "its service account", func(ctx context.Context) (err error) {
		token, err = kubelet.Token(ctx, j.Client.Typed, pod)
		return err
	})
	if err != nil {
		return fmt.Errorf("getting a token for %s: %w", account, err)
	}
	server, err := j.apiServer()
	if err != nil {
		return err
	}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{account: {Server: server, CertificateAuthorityData: j.Client.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{account: {Token: string(token)}},
		Contexts:       map[string]*clientcmdapi.Context{account: {Cluster: account, AuthInfo: account, Namespace: pod.Namespace}},
		CurrentContext: account,
	}, j.ownKubeconfig())
}

func (j *job) writeConfigFiles(ctx context.Context, dir string, pod corev1.PodSpec) error {
	wanted := j.definition.Process.ConfigVolume
	if wanted == "" {
		return nil
	}
	configMaps := map[string]string{}
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			configMaps[volume.Name] = volume.ConfigMap.Name
		}
	}
	if configMaps[wanted] == "" {
		return fmt.Errorf("%w; correct configVolume in the definition of %s", suggest.Unknown("ConfigMap volume", wanted, slices.Collect(maps.Keys(configMaps))), j.name)
	}
	config, err := j.Client.Typed.CoreV1().ConfigMaps(j.namespace).Get(ctx, configMaps[wanted], metav1.GetOptions{})
	if err != nil {
		return err
	}
	for name, content := range config.Data {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}
