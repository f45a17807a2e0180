package faults_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
	"github.com/kuberepro/kuberepro/scenarios"
)

// fault is a patch to what a program's chart installs, for a variant and its control alike.
type fault struct {
	scenario, variant, program, patch string
	// cause must appear in the variant's reason.
	cause string
}

const injector = "{kind: MutatingWebhookConfiguration, name: istio-sidecar-injector, ops: [%s]}"

var setUpFaults = map[string]fault{
	"the injection webhook cannot be reached": {
		"istio-pod-recreation", "classic", "istio",
		fmt.Sprintf(injector, `{op: replace, path: "/webhooks[name=namespace.sidecar-injector.istio.io]/clientConfig/url", value: "https://127.0.0.1:1/inject"}`),
		"(?s)precondition did not hold.*failed calling webhook",
	},
	"the injection webhook lets pods through untouched": {
		"istio-pod-recreation", "classic", "istio",
		fmt.Sprintf(injector, `{op: remove, path: "/webhooks[name=namespace.sidecar-injector.istio.io]"}`),
		"precondition did not hold.*istio-proxy",
	},
	"pods opt out where nothing is injected anyway": {
		"istio-pod-recreation", "opt-out-label", "istio",
		fmt.Sprintf(injector, `{op: remove, path: "/webhooks[name=namespace.sidecar-injector.istio.io]"}`),
		"precondition did not hold.*does not opt out",
	},
	"the operator dies as it starts": {
		"redis-loadbalancer-stall", "loadbalancer", "kubeblocks", withArgument("--no-such-flag"),
		"(?s)kubeblocks died.*no-such-flag",
	},
	"the operator is ready but never starts its controllers": {
		"redis-loadbalancer-stall", "loadbalancer", "kubeblocks", withArgument("--apps=false"),
		"precondition did not hold.*accepts the definitions",
	},
}

// These run side by side once the specs have ended, since those count the process's children and change its environment.
func TestABrokenSetUpGivesNoVerdict(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	t.Parallel()
	for name, f := range setUpFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := gomega.NewWithT(t)
			results := runWith(t, f)
			cell := results.Cells[len(results.Cells)-1]
			if cell.Optional {
				t.Skip(cell.Reason)
			}
			g.Expect(cell.Variant).To(gomega.Equal(f.variant))
			g.Expect(cell.Outcome).To(gomega.BeElementOf(reports.Inconclusive, reports.Error), cell.Reason)
			g.Expect(results.Cells[0].Reason + cell.Reason).To(gomega.MatchRegexp(f.cause))
			g.Expect(results.ExitCode()).To(gomega.Equal(reports.ExitUndecided))
		})
	}
}

// precondition matches the start of a require step, and its own limit if it has one.
var precondition = regexp.MustCompile(`(require:\n    that: .*\n)(    within: .*\n)?`)

func withArgument(argument string) string {
	return `{kind: Deployment, name: kubeblocks, ops: [{op: add, path: "/spec/template/spec/containers[name=manager]/args/-", value: "` + argument + `"}]}`
}

func runWith(t *testing.T, f fault) reports.Results {
	g := gomega.NewWithT(t)
	dir := t.TempDir()
	g.Expect(os.CopyFS(dir, scenarios.Files())).To(gomega.Succeed())
	dir = filepath.Join(dir, f.scenario)
	original, err := os.ReadFile(filepath.Join(dir, "scenario.yaml"))
	g.Expect(err).NotTo(gomega.HaveOccurred())
	// Preconditions give up sooner, since here they are expected to.
	changed := precondition.ReplaceAllString(string(original), "$1    within: 10s\n")
	for name, content := range map[string]string{
		"scenario.yaml": changed + "install: {" + f.program + ": {patches: fault.yaml}}\n",
		"fault.yaml":    "apiVersion: kuberepro/v1alpha1\nkind: InstallPatch\nstandIn: a fault\npatch: " + f.patch,
	} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)).To(gomega.Succeed())
	}

	plan, err := harness.NewPlan(t.Context(), harness.Selection{Scenarios: []string{dir}, Variants: []string{f.variant}, Profile: "packages"})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	runner, err := harness.NewRunner(plan, harness.Options{Out: t.TempDir()})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(errors.Join(runner.Run(t.Context()), runner.Close())).To(gomega.Succeed())
	return runner.Results()
}
