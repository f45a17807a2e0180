package lint

import (
	"cmp"
	"fmt"

	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Unrunnable says why a script, or its control if it has one, cannot run on these versions, or returns "".
func Unrunnable(versions scenario.Versions, script, control *scenario.Script) string {
	if control == nil {
		return unrunnable(script, versions)
	}
	return cmp.Or(unrunnable(script, versions), unrunnable(control, versions))
}

// unrunnable rules nothing out for a version that is not an exact release.
func unrunnable(script *scenario.Script, versions scenario.Versions) string {
	before := func(release version.Version, oldest string) bool {
		return release.Exact() && !release.Untagged() && version.Compare(release, version.MustParse(oldest)) < 0
	}
	if helm, used := versions[program.Helm]; used && before(helm, command.OldestHelm) {
		return fmt.Sprintf("before Helm %s, nothing keeps a chart from looking up host names; choose a later release", command.OldestHelm)
	}
	// path holds the release that runs now, and then the one after each upgrade.
	var path []version.Version
	for _, text := range append([]string{script.Earlier[program.Kubernetes]}, script.Via[program.Kubernetes]...) {
		if release, err := version.Parse(text); err == nil {
			path = append(path, release)
		}
	}
	path = append(path, versions[program.Kubernetes])
	for _, step := range script.Steps {
		switch running := path[0]; {
		case step.Verb == "upgrade" && step.Action.Sends() == program.Kubernetes:
			path = path[1:]
			if last := path[0]; last.Exact() && !last.Untagged() && max(running.Minor(), last.Minor())-min(running.Minor(), last.Minor()) > 1 {
				return fmt.Sprintf("the API server moves by one minor release at a time, and this would be from %s to %s", running, last)
			}
		case step.Verb == "inject" && step.Action.Sends() == "native" && before(running, "1.29") && !script.Cluster.FeatureGates["SidecarContainers"]:
			return "native sidecars need Kubernetes 1.29 or later"
		}
	}
	return ""
}
