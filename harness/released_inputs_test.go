package harness_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/testkit/released"
)

// meaning lists what was read from a file. Its labels are its own, so that the types behind it are free to change.
type meaning struct {
	lines  *[]string
	prefix string
}

func (m meaning) under(label string) meaning { return meaning{m.lines, m.prefix + label + " "} }

// note gives a value a line, as JSON. It leaves out an empty one.
func note[T any](m meaning, label string, value T) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	switch text := strings.TrimSpace(encoded.String()); text {
	case "null", `""`, "[]", "{}":
	default:
		*m.lines = append(*m.lines, m.prefix+label+": "+text)
	}
}

func versionsOn(kubernetes, kubeblocks, provider string) scenario.Versions {
	return scenario.Versions{
		"kubernetes": version.MustParse(kubernetes), "kubeblocks": version.MustParse(kubeblocks), "provider-kubernetes": version.MustParse(provider),
		"istio": version.MustParse("1.25.2"), "terraform": version.MustParse("1.5.7"),
	}
}

// sampleStacks lie on both sides of the version sets in the samples.
var sampleStacks = map[string]scenario.Versions{
	"oldest": versionsOn("1.28.1", "0.9.3", "2.27.0"),
	"old":    versionsOn("1.29.1", "0.9.2", "2.38.0"),
	"new":    versionsOn("1.34.1", "1.1.0-beta.5", "3.0.1"),
}

func TestReleasedProfile(t *testing.T) {
	offered := version.ParseReleases([]string{"1.32.1", "1.33.1", "1.33.2", "1.34.0", "1.35.0"})
	released.Each(t, func(t *testing.T, release released.Release) {
		loaded, err := profile.Load(release.Path("input/profile.yaml"), func(string) error { return nil })
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		m := meaning{lines: new([]string)}
		note(m, "name", loaded.Name)
		for axis, choices := range loaded.Versions {
			note(m, axis+" choices", len(choices))
			for _, choice := range choices {
				note(m, axis+" "+choice.Label()+" optional", choice.Optional)
				if choice.Range != nil {
					note(m, axis+" "+choice.Label()+" picks", fmt.Sprint(choice.Range.Pick(offered)))
				}
			}
		}
		for i, exclusion := range loaded.Exclusions {
			for stack, versions := range sampleStacks {
				for _, name := range []string{"lost-data", "another"} {
					note(m, fmt.Sprintf("exclusion %d matches %s on %s", i+1, name, stack), exclusion.Matches(name, versions))
				}
			}
		}
		release.StillTrue(t, "profile.txt", *m.lines)
	})
}

func TestReleasedScenarioAndInstallPatch(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		s, err := scenario.Load(scenario.Source{Files: os.DirFS(release.Path("input/every-field")), Label: "every-field"}, step.Verbs())
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		m := meaning{lines: new([]string)}
		note(m, "identity", []string{s.Name, s.Title, s.Requirement, s.Group, s.Digest})
		note(m, "upstream", s.Upstream)
		note(m, "axes", s.Axes())
		note(m, "variants", s.Variants())
		for name, definition := range s.Programs {
			if !definition.BuiltIn {
				noteAxis(m.under("axis "+name), definition)
			}
		}
		for _, backend := range []string{"embedded", "kind", "existing"} {
			for _, name := range []string{"every-field", "nightly"} {
				note(m, "listed on "+backend+" in "+name, s.ListedWhole(backend, name))
				for _, variant := range s.Variants() {
					note(m, variant+" listed on "+backend+" in "+name, s.Listed(variant, backend, name))
				}
			}
		}
		for _, variant := range s.Variants() {
			note(m, variant+" is a requirement", s.IsRequirement(variant))
			for stack, versions := range sampleStacks {
				noteVariant(t, m.under(variant+" on "+stack), s, variant, versions)
			}
		}
		release.StillTrue(t, "scenario.txt", *m.lines)
	})
}

func noteAxis(m meaning, axis *program.Definition) {
	one := func(texts []string) string { return strings.Join(texts, " ") }
	note(m, "default", axis.Default.String())
	note(m, "module", []string{axis.Module.Path, axis.Module.Command, one(axis.Module.Files)})
	note(m, "download", []string{one(axis.Repositories.Official), one(axis.Charts), axis.Manifests, axis.Image.Name, axis.Image.Executable})
	note(m, "runs in", []string{axis.Namespace, axis.Deployment, axis.Container})
	process := cmp.Or(axis.Process, &program.Process{})
	note(m, "args", process.Args)
	note(m, "ready", process.Ready)
	for name, content := range axis.Files {
		note(m, "file "+name, string(content))
	}
}

func noteVariant(t *testing.T, m meaning, s *scenario.Scenario, variant string, versions scenario.Versions) {
	g := gomega.NewWithT(t)
	note(m, "expected", s.Expected(variant, versions))
	applies := false
	for _, backend := range []string{"embedded", "kind", "existing"} {
		// The records say what runs on any machine, and so without user namespaces.
		needsPods := slices.ContainsFunc(s.Programs.Among(s.Axes(), program.Operator), func(axis string) bool { return operator.NeedsPods(s.Programs[axis]) != "" })
		runs := s.Inapplicable(variant, backend, versions) == "" && (backend != "embedded" || !needsPods)
		note(m, "runs on "+backend, runs)
		applies = applies || runs
	}
	if !applies {
		return
	}
	script, err := s.Script(variant, versions, "sample")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	noteScript(m, script)
	control, err := s.ControlScript(variant, versions, "sample")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	note(m, "control values", control.Scope.Values)
	note(m, "control steps", len(control.Steps))
}

func noteScript(m meaning, script *scenario.Script) {
	note(m, "values", script.Scope.Values)
	note(m, "starts on", script.Earlier)
	note(m, "stand-ins", script.StandIns)
	note(m, "nodes", script.Cluster.Nodes)
	note(m, "gates", script.Cluster.FeatureGates)
	note(m, "pod start delay", script.Simulation.PodStartDelay.String())
	for _, stage := range script.Simulation.Stages {
		note(m, "stage", json.RawMessage(stage))
	}
	for name, content := range script.TerraformFiles {
		note(m, "terraform file "+name, string(content))
	}
	for axis, install := range script.Install {
		noteInstall(m.under("install "+axis), install)
	}
	note(m, "steps", len(script.Steps))
	for i, step := range script.Steps {
		noteStep(m.under(fmt.Sprint("step ", i+1)), step)
	}
	note(m, "judge within", script.Judge.Within.String())
	for i, cond := range script.Judge.All() {
		note(m, fmt.Sprint("sign ", i), []string{cond.Name, cond.CEL, cond.Hold.String(), cond.Rising, cond.Say})
	}
}

func noteInstall(m meaning, install scenario.Install) {
	note(m, "values", install.Values)
	note(m, "add-ons", install.AddOns)
	note(m, "may crash with", install.MayCrashWith)
	for _, variable := range install.Env {
		note(m, "env "+variable.Name, variable.Value)
	}
	for _, patch := range install.Patches {
		note(m, "patch stands in as", patch.StandIn)
		notePatch(m, patch.Patch)
	}
}

func notePatch(m meaning, patch scenario.Patch) {
	note(m, "patch of", []string{patch.Kind, patch.Name, patch.Subresource})
	note(m, "patch ops", patch.Operations)
}

func noteStep(m meaning, step scenario.Step) {
	if step.Verb == "upgrade" {
		note(m, "upgrade", step.Action.Sends())
	} else {
		note(m, "upgrade", "")
	}
	for _, manifest := range step.Apply {
		note(m, "apply", manifest.Object.Object)
	}
	if step.Patch != nil {
		notePatch(m, *step.Patch)
	}
	if target, names := step.Action.Sends().(scenario.Target); names && step.Verb == "delete" {
		note(m, "delete", []string{target.Kind, target.Name})
	}
	if step.Require != nil {
		note(m, "require", []string{step.Require.That, step.Require.CEL, step.Require.Within.String()})
	}
	if run := step.Terraform; run != nil {
		note(m, "terraform", []string{run.Run, run.Name, run.Address, run.ID})
		note(m, "vars", run.Vars)
		note(m, "targets", run.Targets)
		note(m, "may fail with", run.MayFailWith)
		note(m, "record", run.Record)
	}
}
