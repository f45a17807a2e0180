package cell

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/cell/terraform"
	"github.com/kuberepro/kuberepro/internal/model/nodeimage"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// preamble covers the set-up, as a user would do it with the official releases.
func (r *run) preamble() *plain.Commands {
	p := &plain.Commands{}
	first := r.firstPrograms()
	p.Comment("Run these one at a time, in this folder, on a cluster that you can throw away.")
	createCluster(p, first[program.Kubernetes].Version, r.NodeImage.Official)
	if cluster := r.Script.Cluster; cluster.Nodes > 1 || len(cluster.FeatureGates) > 0 {
		p.Comment(fmt.Sprintf("The cluster needs %d nodes, and these feature gates: %v", max(1, cluster.Nodes), cluster.FeatureGates))
	}
	for _, name := range r.Script.Programs.Among(r.Script.Axes, program.Tool) {
		p.Comment("Use " + name + " " + first[name].Version + ".")
	}
	operator.ByHand(p, r.Script, first)
	for _, image := range r.Script.PlaceholderImages() {
		p.Comment(placeholderAdvice(image))
	}
	if namespace := r.Script.Scope.Namespace; namespace != scenario.Namespace {
		p.Run("kubectl", "create", "namespace", namespace)
	}
	if providers := stack.Providers(r.Script, first); len(providers) > 0 {
		for name, content := range r.Script.TerraformFiles {
			p.File("terraform/"+name, content)
		}
		p.File("terraform/version_override.tf", terraform.Pins(providers))
		p.Add(`export KUBE_CONFIG_PATH="${KUBECONFIG:-$HOME/.kube/config}"`)
		for name := range r.Programs {
			if definition := r.Script.Programs[name]; definition.Replaces == program.Terraform {
				p.Add("terraform() { command " + definition.Executables[0] + ` "$@"; }`)
			}
		}
		p.Run("terraform", "-chdir=terraform", "init")
	}
	return p
}

// placeholderAdvice says what behaves like a placeholder image on a real cluster.
func placeholderAdvice(image string) string {
	switch image {
	case placeholder.Pending:
		return "Keep the image " + image + ", which cannot be pulled and so never starts."
	case placeholder.Succeed:
		return "Put a container that exits with 0, such as busybox with the command true, in place of " + image
	case placeholder.Fail:
		return "Put a container that exits with 1, such as busybox with the command false, in place of " + image
	}
	return "Put an image of its own that keeps running, such as a tag of registry.k8s.io/pause, in place of " + image
}

// createCluster names a node image that exists, wherever one is known.
func createCluster(p *plain.Commands, kubernetes string, hasImage bool) {
	switch nearest := nodeimage.Nearest(kubernetes); {
	case hasImage || nearest == kubernetes:
	case nearest == "":
		p.Comment("kind publishes images for only some patch releases. If this one has none, take another from its release notes.")
	default:
		p.Comment("The cell ran on Kubernetes " + kubernetes + ". This is the nearest release that is known to have a node image.")
		kubernetes = nearest
	}
	p.Run("kind", "create", "cluster", "--image="+nodeimage.Repository+":v"+kubernetes)
}

func (r *run) savePlain() error {
	if r.Guest != nil {
		// Its set-up manifests are all that is needed to run it again.
		setup := maps.Clone(r.ScenarioFiles)
		maps.DeleteFunc(setup, func(name string, _ []byte) bool { return !strings.HasPrefix(name, "setup-") })
		return writeTree(filepath.Join(r.EvidenceDir, "plain"), setup)
	}
	p := r.preamble()
	p.Append(&r.plain)
	p.Comment("It is healthy when: " + r.Script.Judge.Healthy.CEL)
	for _, symptom := range r.Script.Judge.Symptoms {
		p.Comment("It has the symptom " + symptom.Name + " when: " + symptom.CEL)
	}
	return errors.Join(writeTree(filepath.Join(r.EvidenceDir, "plain"), p.Files()), writeTree(filepath.Join(r.EvidenceDir, "scenario"), r.ScenarioFiles))
}

func writeTree(dir string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
