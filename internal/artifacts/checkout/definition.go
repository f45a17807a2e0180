package checkout

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kuberepro/kuberepro/internal/artifacts/manifests"
)

// Define writes the definition of an operator, from the layout of its checkout.
func (c *Checkout) Define(ctx context.Context, name string) (definition []byte, err error) {
	err = c.Use(ctx, func(dir string) error {
		root, module, err := findModule(dir, "")
		if err != nil {
			return err
		}
		docker := readDockerfile(root, module)
		command, badCommand := findCommand(root, name, docker)
		files, badFiles := findInstallation(root, name)
		release := c.Release.String()
		if c.Release == Unranked {
			release = "0.0.0"
		}
		build := docker.buildOf(command)
		definition = fmt.Appendf(nil, "apiVersion: kuberepro/v1alpha1\nkind: Program\nname: %q\ndefault: %s\nmodule: {path: %q, command: %q, files: %q%s%s}\n%s%s",
			name, release, module, command, files, field(", tags: ", build.tags), field(", set: ", build.set),
			describeDeployments(root, files, command), describeImage(docker, build))
		return cmp.Or(badCommand, badFiles)
	})
	return definition, err
}

// field writes a value that is not empty, as JSON, which YAML reads.
func field[Value []string | map[string]string](label string, value Value) string {
	if len(value) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(value) // It holds only texts.
	return label + string(encoded)
}

// describeImage passes on the image's variables and arguments, or names the program that would have started the operator.
func describeImage(docker dockerfile, build goBuild) (text string) {
	fields := field("\n  env: ", docker.env)
	program := path.Base(docker.program())
	switch {
	case program != build.output && (strings.HasSuffix(program, "sh") || strings.Contains(program, "entrypoint") || slices.Contains([]string{"tini", "dumb-init"}, program)):
		text = fmt.Sprintf("standIns: %q\n", "the operator starts without its image's "+program)
	case len(docker.entrypoint)+len(docker.cmd) > 1:
		fields += field("\n  entrypoint: ", docker.entrypoint) + field("\n  cmd: ", docker.cmd)
	}
	if fields != "" {
		text += "dockerfile:" + fields + "\n"
	}
	return text
}

// describeDeployments names those of a kustomization. Those of a chart, or of manifests with a mistake, are left to the installer.
func describeDeployments(root, files, command string) string {
	deployments := deploymentsIn(filepath.Join(root, files))
	isManager := func(c corev1.Container) bool { return c.Name == "manager" }
	own := slices.IndexFunc(deployments, func(d appsv1.Deployment) bool { return strings.HasSuffix(d.Name, "controller-manager") })
	if own < 0 && len(deployments) != 1 {
		return ""
	}
	operator := deployments[max(0, own)]
	text := fmt.Sprintf("deployment: %q\n", operator.Name)
	if containers := operator.Spec.Template.Spec.Containers; len(containers) > 1 && slices.ContainsFunc(containers, isManager) {
		text += "container: manager\n"
	} else if len(containers) > 1 {
		return ""
	}
	further := ""
	for _, other := range deployments {
		for _, container := range other.Spec.Template.Spec.Containers {
			folder := "cmd/" + path.Base(cmp.Or(cmp.Or(container.Command...), container.Name))
			if other.Name != operator.Name && folder != command && isCommand(root, folder) {
				further += fmt.Sprintf("  %q: {container: %q, command: %q}\n", other.Name, container.Name, folder)
				break
			}
		}
	}
	if further != "" {
		text += "deployments:\n" + further
	}
	return text
}

func deploymentsIn(folder string) (deployments []appsv1.Deployment) {
	all, err := manifests.In(folder)
	for documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(all)); err == nil; {
		var document json.RawMessage
		var next appsv1.Deployment
		err = documents.Decode(&document)
		if json.Unmarshal(document, &next) == nil && next.Kind == "Deployment" {
			deployments = append(deployments, next)
		}
	}
	return deployments
}
