package existing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// serverRelease leaves out what distributions add, as in v1.32.3-eks-4096722.
var serverRelease = regexp.MustCompile(`^v?\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?`)

func (b *backend) Inventory(ctx context.Context) (clusters.Inventory, error) {
	if b.err != nil {
		return clusters.Inventory{}, b.err
	}
	current := b.config.CurrentContext
	inventory := clusters.Inventory{Name: fmt.Sprintf("the context %s (%s)", current, b.config.Clusters[b.config.Contexts[current].Cluster].Server)}
	var err error
	if inventory.Programs, err = b.installed(ctx); err != nil {
		return inventory, fmt.Errorf("%s does not answer: %w", inventory.Name, err)
	}
	return inventory, nil
}

// Installed returns the versions of Kubernetes and of the operators of a catalog that can be detected. It only reads.
func Installed(ctx context.Context, client kubernetes.Interface, catalog program.Catalog) (map[string]clusters.Installed, error) {
	b := &backend{client: client}
	b.LookFor(catalog)
	return b.installed(ctx)
}

func (b *backend) installed(ctx context.Context) (map[string]clusters.Installed, error) {
	server, err := b.client.Discovery().ServerVersion()
	if err != nil {
		return nil, err
	}
	programs := map[string]clusters.Installed{"kubernetes": {
		Version: strings.TrimPrefix(serverRelease.FindString(server.GitVersion), "v"), Evidence: "the API server says " + server.GitVersion,
	}}
	for _, o := range b.detectable {
		programs[o.Name] = b.detect(ctx, o)
	}
	return programs, nil
}

func (b *backend) deployments(ctx context.Context, o *program.Definition) ([]appsv1.Deployment, error) {
	list, err := b.client.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: o.Detect})
	return list.Items, err
}

func (b *backend) detect(ctx context.Context, o *program.Definition) clusters.Installed {
	deployments, err := b.deployments(ctx, o)
	if err != nil {
		return clusters.Installed{Evidence: fmt.Sprintf("cannot look for %s: %v", o.Name, err)}
	}
	if len(deployments) == 0 {
		return b.detectProcess(ctx, o)
	}
	images := map[string]string{}
	for _, deployment := range deployments {
		for i, container := range deployment.Spec.Template.Spec.Containers {
			if container.Name == o.Container || o.Container == "" && i == 0 {
				images[versionOfImage(container.Image)] = container.Image
			}
		}
	}
	found := strings.Join(slices.Sorted(maps.Values(images)), " and ")
	if _, unreadable := images[""]; unreadable || len(images) != 1 {
		return clusters.Installed{Evidence: fmt.Sprintf("cannot tell one version of %s from its images: %s", o.Name, cmp.Or(found, "none"))}
	}
	return clusters.Installed{Version: slices.Collect(maps.Keys(images))[0], Evidence: found}
}

// detectProcess finds a program that the embedded backend runs beside a cluster that was kept.
func (b *backend) detectProcess(ctx context.Context, o *program.Definition) clusters.Installed {
	label := clusters.ProcessLabel + o.Name
	namespaces, err := b.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: label})
	if err != nil || len(namespaces.Items) != 1 {
		evidence := fmt.Sprintf("the cluster does not run %s: no Deployment has the labels %s", o.Name, o.Detect)
		return clusters.Installed{Evidence: evidence, NotRunning: err == nil && len(namespaces.Items) == 0}
	}
	return clusters.Installed{Version: namespaces.Items[0].Labels[label], Evidence: "a process that kuberepro started"}
}

// versionOfImage returns "" unless the tag is an exact version.
func versionOfImage(image string) string {
	image, _, _ = strings.Cut(image, "@")
	_, tag, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	parsed, err := version.Parse(strings.TrimSuffix(strings.TrimSuffix(tag, "-distroless"), "-debug"))
	if err != nil || !parsed.Exact() {
		return ""
	}
	return parsed.String()
}

// LookFor replaces the operators that the backend looks for with those of a catalog that can be detected.
func (b *backend) LookFor(catalog program.Catalog) {
	b.detectable = nil
	for _, name := range catalog.Names() {
		if catalog[name].Detect != "" {
			b.detectable = append(b.detectable, catalog[name])
		}
	}
}
