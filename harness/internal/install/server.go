package install

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kuberepro/kuberepro/internal/await"
	"github.com/kuberepro/kuberepro/internal/process"
)

const tokenLifetime = 7 * 24 * time.Hour

// workload says where in a chart a program runs.
type workload struct{ name, namespace, deployment, container string }

// server runs a container of a chart's Deployment as a child process, with the
// chart's arguments, environment and service account.
type server struct {
	workload
	// args follow the chart's, and so win over them. They move every port to loopback.
	args []string
	env  []string
	// configVolume names a ConfigMap volume whose files go in the working folder.
	configVolume string
	readyURL     string
}

func (j *job) startServer(ctx context.Context, objects []*unstructured.Unstructured, s server) error {
	pod, container, err := findContainer(objects, s.deployment, s.container)
	if err != nil {
		return err
	}
	dir := filepath.Join(j.Dir, s.name)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := j.writeKubeconfig(ctx, kubeconfig, s.namespace, pod.ServiceAccountName); err != nil {
		return err
	}
	if err := j.writeConfigFiles(ctx, dir, s, pod); err != nil {
		return err
	}
	env, err := j.environment(ctx, s, pod, container)
	if err != nil {
		return err
	}
	err = j.Servers.Start(process.Server{
		Name: s.name, Path: j.entry.Binary(), Dir: dir,
		Args: slices.Concat(container.Args, s.args, []string{"--kubeconfig=" + kubeconfig}),
		Env:  slices.Concat(env, s.env, []string{"KUBECONFIG=" + kubeconfig}),
	})
	if err != nil {
		return err
	}
	j.standIn(s.name + " runs as a process")
	ready := probe{s.name, func(ctx context.Context) error { return askReady(ctx, s.readyURL) }}
	j.probes = append(j.probes, ready)
	if err := await.Success(ctx, j.StartLimit, s.name+" to become ready", ready.ask); err != nil {
		return fmt.Errorf("%w; the end of its log:\n%s", err, process.LogTail(j.Servers.LogPath(s.name)))
	}
	return nil
}

func findContainer(objects []*unstructured.Unstructured, deployment, name string) (corev1.PodSpec, corev1.Container, error) {
	for _, object := range objects {
		if object.GetKind() != "Deployment" || object.GetName() != deployment {
			continue
		}
		var typed appsv1.Deployment
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed); err != nil {
			return corev1.PodSpec{}, corev1.Container{}, fmt.Errorf("the chart's Deployment %s: %w", deployment, err)
		}
		for _, container := range typed.Spec.Template.Spec.Containers {
			if container.Name == name {
				return typed.Spec.Template.Spec, container, nil
			}
		}
	}
	return corev1.PodSpec{}, corev1.Container{}, fmt.Errorf("the chart has no Deployment %s with a container %s", deployment, name)
}

func (j *job) writeKubeconfig(ctx context.Context, path, namespace, account string) error {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))}}
	token, err := j.Client.Typed.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("getting a token for %s: %w", account, err)
	}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{account: {Server: j.Client.Config.Host, CertificateAuthorityData: j.Client.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{account: {Token: token.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{account: {Cluster: account, AuthInfo: account, Namespace: namespace}},
		CurrentContext: account,
	}, path)
}

func (j *job) writeConfigFiles(ctx context.Context, dir string, s server, pod corev1.PodSpec) error {
	for _, volume := range pod.Volumes {
		if volume.Name != s.configVolume || volume.ConfigMap == nil {
			continue
		}
		config, err := j.Client.Typed.CoreV1().ConfigMaps(s.namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for name, content := range config.Data {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// environment resolves a container's variables as a kubelet would. Those that
// come from resource limits are left out, since a process has none.
func (j *job) environment(ctx context.Context, s server, pod corev1.PodSpec, container corev1.Container) ([]string, error) {
	fields := map[string]string{"metadata.name": s.name, "metadata.namespace": s.namespace, "spec.serviceAccountName": pod.ServiceAccountName}
	core := j.Client.Typed.CoreV1()
	var env []string
	for _, variable := range container.Env {
		value := variable.Value
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.FieldRef != nil:
			value = fields[from.FieldRef.FieldPath]
		case from.SecretKeyRef != nil:
			secret, err := core.Secrets(s.namespace).Get(ctx, from.SecretKeyRef.Name, metav1.GetOptions{})
			if err != nil {
				return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
			}
			value = string(secret.Data[from.SecretKeyRef.Key])
		case from.ConfigMapKeyRef != nil:
			config, err := core.ConfigMaps(s.namespace).Get(ctx, from.ConfigMapKeyRef.Name, metav1.GetOptions{})
			if err != nil {
				return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
			}
			value = config.Data[from.ConfigMapKeyRef.Key]
		default:
			continue
		}
		env = append(env, variable.Name+"="+value)
	}
	return env, nil
}
