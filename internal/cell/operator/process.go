package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/sys/loopback"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// errUnreachable marks an operator that the API server could not reach if it ran as a process.
var errUnreachable = errors.New("the API server calls it through a Service")

// runAsProcess creates everything but the workloads, and runs the operator's container as a child process.
func (o *operator) runAsProcess(ctx context.Context) error {
	free, err := loopback.Addresses(4)
	if err != nil {
		return err
	}
	webhook := free[3]
	placeholders := strings.NewReplacer(
		"{health}", free[0].String(), "{metrics}", free[1].String(), "{spare}", free[2].String(), "{kubeconfig}", o.path("kubeconfig"), "{root}", o.path("root"),
		"{webhook}", webhook.String(), "{host}", webhook.Addr().String(), "{webhookport}", fmt.Sprint(webhook.Port()),
	)
	objects, err := o.EachPart(o.Definition.Process.Values.Fill(placeholders), func(p install.Part) error {
		if err := o.checkReachable(p.Objects); err != nil {
			return err
		}
		o.Workloads = o.Workloads[:1] // Only the main Deployment becomes a process.
		return o.Create(ctx, o.WithoutWorkloads(p, false))
	})
	if err != nil {
		return err
	}
	if o.Definition.Process.MovesWebhooks() {
		o.in.routes.processes.Store(o.Definition.Name, route{o.Main(), webhook})
	}
	return o.startProcess(ctx, objects, placeholders)
}

func (o *operator) checkReachable(objects []*unstructured.Unstructured) error {
	for _, object := range objects {
		if len(kube.Calls(object)) > 0 && (object.GetKind() == "APIService" || !o.Definition.Process.MovesWebhooks()) {
			return fmt.Errorf("%w, for %s %s", errUnreachable, object.GetKind(), object.GetName())
		}
	}
	return nil
}

// path names a file in the process's working folder.
func (o *operator) path(name string) string { return filepath.Join(o.Dir, o.name(), name) }

// startProcess gives the process its container's arguments, environment and service account.
func (o *operator) startProcess(ctx context.Context, objects []*unstructured.Unstructured, placeholders *strings.Replacer) error {
	pod, container, err := o.Main().FindPod(objects)
	if err != nil {
		return err
	}
	pod.Name = o.name()
	pod.Namespace = o.Main().Namespace
	pod.Spec.ServiceAccountName = cmp.Or(pod.Spec.ServiceAccountName, "default")
	variables := kubelet.Variables{}
	if err := o.writeKubeconfig(ctx, pod); err != nil {
		return err
	}
	if err := o.writeConfigFiles(ctx, pod); err != nil {
		return err
	}
	if err := (kubelet.Resolver{Client: o.Client.Typed, Pod: pod, StandIn: o.Differs}).Add(ctx, variables, container); err != nil {
		return err
	}
	if err := o.linkVolumes(ctx, pod, container, variables); err != nil {
		return err
	}
	server := process.Server{
		Name: o.name(), Path: o.Entry.Executable(o.Main().Executable), Args: variables.Arguments(container), Dir: o.path(""),
		Env: append(process.GCEnv(), variables.List()...), AllowedCrash: o.allowCrash,
	}
	for _, argument := range o.Definition.Process.Args {
		server.Args = append(server.Args, placeholders.Replace(argument))
	}
	for _, variable := range append([]string{"KUBECONFIG={kubeconfig}"}, o.Definition.Process.Env...) {
		server.Env = append(server.Env, placeholders.Replace(variable))
	}
	if err := o.in.Servers.Start(server); err != nil {
		return err
	}
	o.Differs("runs as a process")
	o.ready = func(ctx context.Context) error {
		return probeHTTP(ctx, placeholders.Replace("http://{health}")+o.Definition.Process.Ready)
	}
	return nil
}

func probeHTTP(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = errors.New(response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// linkVolumes puts the container's volumes under {root}, and keeps them current.
func (o *operator) linkVolumes(ctx context.Context, pod *corev1.Pod, container corev1.Container, variables kubelet.Variables) error {
	if !o.Definition.Process.Uses("{root}") {
		return nil
	}
	volumes := &kubelet.Volumes{Client: o.Client.Typed, Dir: o.path("volumes"), Pod: func() *corev1.Pod { return pod }, StandIn: o.Differs}
	if err := errors.Join(os.RemoveAll(o.path("root")), os.RemoveAll(volumes.Dir)); err != nil {
		return err
	}
	o.cleanUp = volumes.Follow(context.WithoutCancel(ctx))
	if err := o.await(ctx, "its volumes", volumes.Write); err != nil {
		return err
	}
	mounts, err := volumes.Mounts(container, variables)
	for _, mount := range mounts {
		link := filepath.Join(o.path("root"), filepath.Join("/", mount.To))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(mount.From, link))
	}
	return err
}

func (o *operator) writeKubeconfig(ctx context.Context, pod *corev1.Pod) error {
	account := pod.Spec.ServiceAccountName
	var token []byte
	// The default account comes a moment after its namespace.
	err := o.await(ctx, "a token for the service account "+account, func(ctx context.Context) (err error) {
		token, err = kubelet.Token(ctx, o.Client.Typed, pod)
		return err
	})
	if err != nil {
		return err
	}
	server, err := o.apiServerURL()
	if err != nil {
		return err
	}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{account: {Server: server, CertificateAuthorityData: o.Client.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{account: {Token: string(token)}},
		Contexts:       map[string]*clientcmdapi.Context{account: {Cluster: account, AuthInfo: account, Namespace: pod.Namespace}},
		CurrentContext: account,
	}, o.path("kubeconfig"))
}

// writeConfigFiles puts the files of the definition's configVolume into the working folder.
func (o *operator) writeConfigFiles(ctx context.Context, pod *corev1.Pod) error {
	wanted := o.Definition.Process.ConfigVolume
	if wanted == "" {
		return nil
	}
	configMaps := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		if volume.ConfigMap != nil {
			configMaps[volume.Name] = volume.ConfigMap.Name
		}
	}
	if configMaps[wanted] == "" {
		return fmt.Errorf("%w; correct configVolume in the definition of %s", suggest.Unknown("ConfigMap volume", wanted, slices.Collect(maps.Keys(configMaps))), o.name())
	}
	config, err := o.Client.Typed.CoreV1().ConfigMaps(pod.Namespace).Get(ctx, configMaps[wanted], metav1.GetOptions{})
	if err != nil {
		return err
	}
	for name, content := range config.Data {
		err = errors.Join(err, os.WriteFile(o.path(name), []byte(content), 0o600))
	}
	return err
}
