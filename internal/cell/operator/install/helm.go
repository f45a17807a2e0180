package install

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/client-go/rest"
)

// Deploy installs a chart with Helm, and creates plain manifests as they are. It passes the objects to edit first.
func (r *Release) Deploy(ctx context.Context, p Part, edit func([]*unstructured.Unstructured) error) error {
	if p.load == nil {
		if err := edit(p.Objects); err != nil {
			return err
		}
		return r.Create(ctx, p)
	}
	if err := r.provideCertManager(ctx, p.Objects); err != nil {
		return err
	}
	allCRDs, _ := split(p.Objects, isCRD)
	for _, crd := range allCRDs {
		r.noteKind(crd)
	}
	loaded, err := p.load()
	if err != nil {
		return err
	}
	// Helm never upgrades a chart's folder of CRDs, so they are created here, as on the embedded backend.
	crds, err := folderCRDs(loaded)
	if err != nil {
		return err
	}
	if err := r.patch(crds); err != nil {
		return err
	}
	hooks, _ := split(p.Objects, func(object *unstructured.Unstructured) bool { return hookEvents(object) != "" })
	before, after := split(hooks, func(hook *unstructured.Unstructured) bool {
		return strings.Contains(hookEvents(hook), "pre-install") || strings.Contains(hookEvents(hook), "pre-upgrade")
	})
	if err := r.create(ctx, r.Definition.Namespace, append(crds, before...)); err != nil {
		return err
	}
	if err := r.helm(ctx, p, loaded, postRenderer{r, edit}); err != nil {
		return err
	}
	return r.create(ctx, r.Definition.Namespace, after)
}

func hookEvents(object *unstructured.Unstructured) string {
	return object.GetAnnotations()[release.HookAnnotation]
}

// helm does what "helm install" or "helm upgrade" does, without the hooks.
func (r *Release) helm(ctx context.Context, p Part, loaded *chart.Chart, post postRenderer) error {
	namespace := r.Definition.Namespace
	flags := genericclioptions.NewConfigFlags(true)
	flags.KubeConfig, flags.Namespace, flags.CacheDir = &r.Kubeconfig, &namespace, new(filepath.Join(r.Dir, "helm"))
	flags.WrapConfigFn = func(config *rest.Config) *rest.Config {
		config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
		return config
	}
	var configuration action.Configuration
	if err := configuration.Init(flags, namespace, "secret", func(string, ...any) {}); err != nil {
		return err
	}
	if r.IsUpgrade {
		upgrade := action.NewUpgrade(&configuration)
		upgrade.Namespace = namespace
		upgrade.DisableHooks = true
		upgrade.DisableOpenAPIValidation = true
		upgrade.TakeOwnership = true
		upgrade.PostRenderer = post
		_, err := upgrade.RunWithContext(ctx, p.release, loaded, r.values(p))
		return err
	}
	install := action.NewInstall(&configuration)
	install.ReleaseName = p.release
	install.Namespace = namespace
	// The namespace and the folder of CRDs are there already.
	install.SkipCRDs = true
	install.TakeOwnership = true
	install.DisableHooks = true
	install.DisableOpenAPIValidation = true
	install.PostRenderer = post
	_, err := install.RunWithContext(ctx, loaded, r.values(p))
	return err
}

// postRenderer applies the scenario's patches, and then edit, to what Helm has rendered.
type postRenderer struct {
	release *Release
	edit    func([]*unstructured.Unstructured) error
}

func (p postRenderer) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := decodeObjects(rendered.Bytes())
	if err == nil {
		err = p.release.patch(objects)
	}
	if err == nil {
		err = p.edit(objects)
	}
	var edited bytes.Buffer
	var printer printers.YAMLPrinter
	for _, object := range objects {
		if err == nil {
			err = printer.PrintObj(object, &edited)
		}
	}
	return &edited, err
}
