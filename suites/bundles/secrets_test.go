// Package bundles_test makes bundles from real runs, and looks inside them.
package bundles_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/action/replay"
	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// planter makes up secrets, and remembers the text by which each would be recognised.
type planter struct {
	random *rand.Rand
	traces map[string]string
}

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

func (p *planter) from(kind, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[p.random.IntN(len(alphabet))]
	}
	return p.trace(kind, string(text))
}

func (p *planter) word(kind string) string { return p.from(kind, letters, 20) }

func (p *planter) trace(kind, text string) string {
	p.traces[kind] = text
	return text
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// objects holds Secrets, and a ConfigMap and a pod in which their values and other secrets appear.
func (p *planter) objects() []any {
	stored := map[string]string{}
	inSecret := func(kind string) string {
		stored[fmt.Sprint("key", len(stored))] = p.word(kind) + `"<&\ +/?é`
		return stored[fmt.Sprint("key", len(stored)-1)]
	}
	quoted, _ := json.Marshal(map[string]string{"note": inSecret("JSON-escaped")})
	stored["long"] = strings.Repeat("many words that YAML folds ", 4) + p.word("folded") + " and more words"
	stored["lines"] = "first line of it\n" + p.word("second line") + "\n"
	binary := "\xff\x00" + p.word("unused") + "\xfe"
	delete(p.traces, "unused")
	const digits, hexDigits = "0123456789", "0123456789abcdef"
	notes := map[string]string{
		"plain": "it is " + inSecret("plain"), "json": string(quoted), "long": stored["long"], "lines": stored["lines"],
		"base64":  p.trace("base64 text", encode(inSecret("base64"))),
		"offset1": p.trace("base64 at offset 1", encode("u"+inSecret("offset 1"))),
		"offset2": p.trace("base64 at offset 2", encode("u:"+inSecret("offset 2"))),
		"binary":  p.trace("binary in base64", encode(binary)),
		"hex":     p.trace("hex text", hex.EncodeToString([]byte(inSecret("hex")))),
		"query":   "?q=" + url.QueryEscape(inSecret("in a query")), "path": "/" + url.PathEscape(inSecret("in a path")),
		"deleted": p.word("from a deleted Secret"),
		"url":     "postgres://app:" + p.word("in a URL") + "@db.invalid/app",
		"ini":     "user=app\npassword = " + p.word("in an ini file"),
		"nested":  `{"db":{"apiKey":"` + p.word("in nested JSON") + `"}}`,
		"header":  "Authorization: Bearer " + p.word("bearer"),
		"basic":   "Authorization: Basic " + p.trace("basic", encode("app:"+p.word("basic decoded"))),
		"hidden":  p.trace("encoded setting", encode("token: "+p.word("inside base64"))),
		"github":  "ghp_" + p.from("GitHub", letters, 36), "gitlab": "glpat-" + p.from("GitLab", letters, 20),
		"aws": "AKIA" + p.from("AWS", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16), "stripe": "sk_live_" + p.from("Stripe", letters, 24),
		"jwt":        "eyJhbGciOiJSUzI1NiJ9.eyJ" + p.from("JWT", letters, 40) + "." + p.word("JWT signature"),
		"pem":        "-----BEGIN RSA PRIVATE" + " KEY-----\n" + p.from("key line 1", letters, 64) + "\n" + p.from("key line 2", letters, 64) + "\n-----END RSA PRIVATE KEY-----\n",
		"kubeconfig": "users:\n- user:\n    client-key-data: " + p.from("kubeconfig", letters, 64),
		"role":       "arn:aws:iam::" + p.from("AWS account", digits, 12) + ":role/app",
		"subnets":    "subnet-" + p.from("subnet", hexDigits, 17) + ",subnet-" + p.from("second subnet", hexDigits, 8),
		"azure":      "/subscriptions/" + p.from("Azure", hexDigits, 8) + "-1111-2222-3333-444444444444/resourceGroups/app",
		"google":     "app@p" + p.from("Google project", "abcdefghijklmnop", 12) + ".iam.gserviceaccount.com",
		"home":       p.trace("home", os.Getenv("HOME")) + "/notes", "user": "by " + p.trace("user", os.Getenv("USER")),
		"own": "corp-" + p.from("own pattern", digits, 10),
	}
	object := func(kind, name string, fields map[string]any) any {
		fields["apiVersion"], fields["kind"], fields["metadata"] = "v1", kind, map[string]string{"name": name}
		return fields
	}
	return []any{
		object("Secret", "kept", map[string]any{"stringData": stored, "data": map[string]string{"binary": encode(binary), "only": p.trace("only in data", encode(inSecret("in data")))}}),
		object("Secret", "deleted", map[string]any{"stringData": map[string]string{"value": notes["deleted"]}}),
		object("ConfigMap", "notes", map[string]any{"data": notes}),
		object("Pod", "app", map[string]any{"spec": map[string]any{"containers": []any{map[string]any{
			"name": "app", "image": "example.invalid/app:1",
			"env":  []map[string]string{{"name": "DB_PASSWORD", "value": p.word("in env")}},
			"args": []string{"--db-password=" + p.word("in a flag"), "--requirepass", p.word("after a flag")},
		}}}}),
	}
}

const leakyScenario = `
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: leaky
title: Prints what it should not
needs: {terraform: "*"}
steps:
- apply: objects.yaml
- apply: leak-passwords/objects.yaml
- apply: redaction-breaks-replay/word/objects.yaml
- apply: redaction-breaks-replay/kubeconfig/objects.yaml
- delete: {kind: Secret, name: deleted}
- terraform: {run: converge, vars: {quiet: %s}}
- judge:
    healthy: "!exists('ConfigMap', 'notes')"
    symptoms:
      leak:
        cel: exists('ConfigMap', 'notes')
        say: ${{ object('ConfigMap', 'notes').data }} ${{ object('Secret', 'kept').data }} ${{ object('ConfigMap', 'terraform').data }}
known: [{outcome: absent}]
`

const leakyTerraform = `
variable "quiet" { sensitive = true }
variable "fallback" {
  sensitive = true
  default   = %q
}
resource "kubernetes_secret_v1" "made" {
  metadata { name = "made" }
  data = { value = %q }
}
resource "kubernetes_config_map_v1" "copy" {
  metadata { name = "terraform" }
  data = { a = var.quiet, b = var.fallback, c = sensitive(%q) }
}
output "hushed" {
  sensitive = true
  value     = %q
}
`

func (p *planter) writeScenario(t *testing.T) string {
	objects, _ := yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": p.objects()})
	dir := t.TempDir()
	for name, content := range map[string]string{
		"objects.yaml":  string(objects),
		"scenario.yaml": fmt.Sprintf(leakyScenario, p.word("sensitive variable")),
		"main.tf":       fmt.Sprintf(leakyTerraform, p.word("sensitive default"), p.word("Terraform's Secret"), p.word("sensitive()"), p.word("sensitive output")),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	for _, name := range []string{"leak-passwords", "redaction-breaks-replay/word", "redaction-breaks-replay/kubeconfig"} {
		must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join("testdata", name))))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func runPlan(t *testing.T, p *plan.Plan) (string, reports.Results) {
	t.Helper()
	out := t.TempDir()
	runner, err := run.NewRunner(p, run.Options{Out: out})
	must(t, err)
	defer func() { _ = runner.Close() }()
	must(t, runner.Run(t.Context()))
	return out, runner.Results()
}

// allText joins a folder's files, and what its stretches of base64 decode to.
func allText(t *testing.T, files fs.FS) string {
	var all strings.Builder
	must(t, fs.WalkDir(files, ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil || item.IsDir() || item.Name() == "secrets.json" {
			return err
		}
		content, err := fs.ReadFile(files, name)
		all.Write(content)
		for _, stretch := range regexp.MustCompile(`[A-Za-z0-9+/]{24,}`).FindAll(content, -1) {
			decoded, _ := base64.RawStdEncoding.DecodeString(string(stretch))
			all.Write(decoded)
		}
		return err
	}))
	return all.String()
}

func TestNoPlantedSecretReachesABundleOrAPage(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	selection := plan.Selection{Scenarios: []string{"terraform-restart-policy"}, Profile: "packages", With: []string{"provider-kubernetes=3.0.1"}}
	planned, err := plan.New(t.Context(), selection)
	must(t, err)
	must(t, run.Pull(t.Context(), planned, nil))
	if cache, err := os.UserCacheDir(); os.Getenv("KUBEREPRO_CACHE") == "" && err == nil {
		t.Setenv("KUBEREPRO_CACHE", filepath.Join(cache, "kuberepro"))
	}
	t.Setenv("HOME", "/home/wobblequill")
	t.Setenv("USER", "quillwobble")

	p := &planter{rand.New(rand.NewPCG(1, 2)), map[string]string{}}
	selection.Scenarios = []string{p.writeScenario(t)}
	planned, err = plan.New(t.Context(), selection)
	must(t, err)
	out, results := runPlan(t, planned)
	if results.Cells[0].Status != reports.Fail {
		t.Fatal(results.Terminal(100))
	}

	file := filepath.Join(t.TempDir(), "bundle.zip")
	record, err := bundle.Write(t.Context(), file, publish.In(out, results), bundle.Options{Redaction: publish.Redaction{Patterns: []string{`corp-(\d+)`}}})
	must(t, err)
	asked, _, err := bundle.Open(file)
	must(t, err)
	unasked, _, err := bundle.Open(filepath.Join(out, "cells", results.Cells[0].ID, bundle.FileInCell))
	must(t, err)
	t.Cleanup(func() { _, _ = asked.Remove(), unasked.Remove() })
	page, err := os.ReadFile(filepath.Join(out, "index.html"))
	must(t, err)

	raw, published := allText(t, os.DirFS(out)), allText(t, os.DirFS(asked.Path))
	automatic := allText(t, os.DirFS(unasked.Path)) + string(page)
	reported := results.Terminal(1 << 20)
	for _, name := range []string{"results.json", "junit.xml", "matrix.md"} {
		content, err := os.ReadFile(filepath.Join(out, name))
		must(t, err)
		reported += string(content)
	}
	for kind, trace := range p.traces {
		if strings.Contains(reported, trace) && !slices.Contains([]string{"own pattern", "home", "user"}, kind) {
			t.Errorf("%s is in the run's own reports: %s", kind, trace)
		}
		if !strings.Contains(raw, trace) {
			t.Errorf("%s never reached the evidence, so this tests nothing", kind)
		}
		if strings.Contains(published, trace) || kind != "own pattern" && strings.Contains(automatic, trace) {
			t.Errorf("%s was published: %s", kind, trace)
		}
	}
	t.Logf("%d traces; %s", len(p.traces), record.Lines()[0])
	if strings.Contains(published, `"prior_state"`) {
		t.Error("Terraform's state was published")
	}

	expectNoMark(t, asked.Path)
	if !strings.Contains(published, `"initial-cluster-token":"etcd-cluster"`) || len(record.MayNotReplay) > 0 {
		t.Errorf("etcd's name for its cluster was taken for a password, or there are doubts: %v", record.MayNotReplay)
	}

	var risks []string
	gate := &trust.Gate{Yes: true, Show: func(list string) { risks = append(risks, list) }}
	replayed, err := replay.New(t.Context(), asked.Path, plan.Selection{}, gate)
	must(t, err)
	if _, again := runPlan(t, replayed.Plan); again.Cells[0].Outcome != reports.Reproduced || len(risks) != 1 {
		t.Errorf("with the risks %v, the redacted scenario gave:\n%s", risks, again.Terminal(100))
	}
}
