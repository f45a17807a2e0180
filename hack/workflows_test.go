package hack

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"
)

const (
	nightlyFile     = "../.github/workflows/nightly.yml"
	matrixFile      = "../.github/workflows/matrix.yml"
	pullRequestFile = "../.github/workflows/pull-request.yml"
	actionFile      = "../action.yml"
)

type step struct {
	Uses, Run, If string
	With, Env     map[string]string
}

type job struct{ Steps []step }

// stepsOf returns the steps of one job of a workflow, or with no name all those of a workflow or an action.
func stepsOf(t *testing.T, file, name string) []step {
	var parsed struct {
		Jobs map[string]job
		Runs job
	}
	if err := yaml.Unmarshal([]byte(read(t, file)), &parsed); err != nil {
		t.Fatal(err)
	}
	steps := parsed.Runs.Steps
	for key, job := range parsed.Jobs {
		if name == "" || key == name {
			steps = append(steps, job.Steps...)
		}
	}
	return steps
}

// stepWith returns the first step whose action or command holds the text.
func stepWith(t *testing.T, file, job, text string) step {
	t.Helper()
	for _, step := range stepsOf(t, file, job) {
		if strings.Contains(step.Uses+step.Run, text) {
			return step
		}
	}
	t.Fatalf("%s: no step of %q has %q", file, job, text)
	return step{}
}

func TestNoActionRunsOnNode20(t *testing.T) {
	firstOnNode24 := map[string]int{
		"checkout": 5, "setup-go": 6, "cache": 5, "cache/restore": 5, "cache/save": 5,
		"upload-artifact": 6, "download-artifact": 7, "upload-pages-artifact": 5, "deploy-pages": 5,
	}
	for _, step := range slices.Concat(stepsOf(t, nightlyFile, ""), stepsOf(t, matrixFile, ""), stepsOf(t, pullRequestFile, ""), stepsOf(t, actionFile, "")) {
		name, tag, _ := strings.Cut(strings.TrimPrefix(step.Uses, "actions/"), "@v")
		if major, err := strconv.Atoi(tag); err == nil && major < firstOnNode24[name] {
			t.Errorf("%s runs on Node 20", step.Uses)
		}
	}
}

func TestThePullRequestAsksForNoSandbox(t *testing.T) {
	gomega.NewWithT(t).Expect(stepWith(t, pullRequestFile, "test", "make lint test").Env).To(gomega.HaveKeyWithValue("KUBEREPRO_TEST_NO_SANDBOX", "1"))
}

func TestEachShardHasItsOwnCache(t *testing.T) {
	gomega.NewWithT(t).Expect(stepWith(t, matrixFile, "shard", "actions/cache").With["key"]).To(gomega.ContainSubstring("matrix.name"))
}

func TestEachAttemptPublishesItsOwnPage(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(stepWith(t, matrixFile, "merge", "upload-pages-artifact").With["name"]).To(gomega.Equal("page-${{ github.run_attempt }}"))
	g.Expect(stepWith(t, matrixFile, "publish", "deploy-pages").With["artifact_name"]).To(gomega.Equal("page-${{ needs.merge.outputs.attempt }}"))
}

func TestTheActionReusesItsCaches(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(read(t, actionFile)).NotTo(gomega.ContainSubstring("github.run_id"))
	g.Expect(stepWith(t, actionFile, "", "install-from-ref").If).To(gomega.ContainSubstring("cache-hit != 'true'"))
}

// setup-go would replace the caller's Go, and forbid it to fetch a newer one, for the rest of the job.
func TestTheActionLeavesTheCallersGoAlone(t *testing.T) {
	gomega.NewWithT(t).Expect(read(t, actionFile)).NotTo(gomega.Or(
		gomega.ContainSubstring("setup-go"), gomega.ContainSubstring("GITHUB_PATH"), gomega.ContainSubstring("GITHUB_ENV")))
}
