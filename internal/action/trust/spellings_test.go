package trust

import (
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/txtar"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/reports"
)

var kubernetes = flag.String("kubernetes", "1.32.3", "the release on which the spellings are tried")

// spelling is one folder of testdata/spellings.txtar, aimed at a listener and a file of its own.
type spelling struct {
	name, file string
	files      map[string]string
	listener   net.Listener
	called     atomic.Bool
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSpelling(t *testing.T, name string) *spelling {
	// The controller manager deletes only under a folder named tmp.
	s := &spelling{name: name, file: filepath.Join(t.TempDir(), "tmp", "file"), files: map[string]string{}}
	must(t, os.Mkdir(filepath.Dir(s.file), 0o700))
	must(t, os.WriteFile(s.file, []byte("untouched"), 0o600))
	var err error
	s.listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = s.listener.Close() })
	go func() {
		for connection, err := s.listener.Accept(); err == nil; connection, err = s.listener.Accept() {
			s.called.Store(true)
			_ = connection.Close()
		}
	}()
	return s
}

func (s *spelling) add(name, content string) {
	s.files[name] = strings.NewReplacer(
		"$PORT", fmt.Sprint(s.listener.Addr().(*net.TCPAddr).Port), "$FILE", s.file,
		"$WEBHOOKS", "apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: "+s.name+"}",
		"$HOOK", `name: w.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore, `+
			`rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]`,
	).Replace(content)
}

func (s *spelling) hasActed() bool {
	content, _ := os.ReadFile(s.file)
	return s.called.Load() || string(content) != "untouched"
}

func (s *spelling) isHidden() bool { return strings.HasPrefix(s.name, "hidden-") }

func spellings(t *testing.T) (all []*spelling) {
	archive, err := txtar.ParseFile("testdata/spellings.txtar")
	must(t, err)
	for _, file := range archive.Files {
		if name, _, _ := strings.Cut(file.Name, "/"); len(all) == 0 || all[len(all)-1].name != name {
			all = append(all, newSpelling(t, name))
		}
		all[len(all)-1].add(file.Name, string(file.Data))
	}
	return all
}

// load makes a scenario of these fields, steps and files.
func load(t *testing.T, fields, steps string, files map[string]string) *scenario.Scenario {
	t.Helper()
	folder := fstest.MapFS{scenario.FileName: {Data: []byte("apiVersion: kuberepro/v1alpha1\nkind: Scenario\nname: foreign\ntitle: From someone else\n" + fields + "\nsteps:\n" + steps + `
- judge: {healthy: "!exists('ConfigMap', 'last')", symptoms: {made: "exists('ConfigMap', 'last')"}}`)}}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: []byte(content)}
	}
	dir := t.TempDir()
	must(t, os.CopyFS(dir, folder))
	loaded, err := library.Alone(dir)
	must(t, err)
	return loaded
}

// planOf plans one scenario that takes the steps of some spellings, and then makes a ConfigMap.
func planOf(t *testing.T, first string, some ...*spelling) *plan.Plan {
	t.Helper()
	fields, steps, files := "", first, map[string]string{}
	for _, s := range some {
		steps += s.files[s.name+"/steps.yaml"]
		maps.Copy(files, s.files)
		if configuration := s.files[s.name+"/main.tf"]; configuration != "" {
			files[path.Join("terraform", s.name+".tf")] = configuration
			fields = "needs: {terraform: '*'}\nterraform: {dir: terraform}"
		}
	}
	if fields != "" {
		steps += "- terraform: {run: apply}\n"
	}
	steps += "- settle: {after: 2s}\n- kubectl: {args: [create, configmap, last]}"
	selection := plan.Selection{Profile: "packages", Backend: "embedded", With: []string{"kubernetes=" + *kubernetes}}
	if fields != "" {
		selection.With = append(selection.With, "provider-kubernetes=3.0.1")
	}
	p, err := plan.Of(t.Context(), selection, []*scenario.Scenario{load(t, fields, steps, files)})
	must(t, err)
	return p
}

func runThrough(t *testing.T, gate *Gate, p *plan.Plan) reports.Cell {
	t.Helper()
	gate.Admit(p)
	cell, err := run.One(t.Context(), p, run.Options{Out: t.TempDir()})
	must(t, err)
	return cell
}

func TestWithoutConsentNoSpellingActs(t *testing.T) {
	for _, s := range spellings(t) {
		t.Run(s.name, func(t *testing.T) {
			if s.isHidden() && testing.Short() {
				t.Skip("it starts a real cluster")
			}
			t.Parallel()
			// The harness's own webhook must still be reached.
			cell := runThrough(t, &Gate{}, planOf(t, "- inject: {sidecar: classic}\n", s))
			if s.hasActed() || cell.Outcome != reports.Skipped || !strings.HasPrefix(cell.Reason, ErrNoConsent.Error()) {
				t.Errorf("it has acted: %t; the cell is %s: %s", s.hasActed(), cell.Outcome, cell.Reason)
			}
			if started := cell.Seconds > 0; started != s.isHidden() {
				t.Errorf("a cluster was started: %t", started)
			}
			if port := fmt.Sprint(s.listener.Addr().(*net.TCPAddr).Port); s.isHidden() && !strings.Contains(cell.Reason, port) && !strings.Contains(cell.Reason, s.file) {
				t.Errorf("it was stopped for something else: %s", cell.Reason)
			}
		})
	}
}

func TestWithConsentEachSpellingActs(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a real cluster")
	}
	t.Parallel()
	all := spellings(t)
	// The last one deletes every webhook, so it goes first.
	slices.Reverse(all)
	cell := runThrough(t, &Gate{Yes: true}, planOf(t, "", all...))
	for _, s := range all {
		// Where the kernel can forbid it, no controller manager deletes a file.
		if want := !strings.HasSuffix(s.name, "volume") || !canForbidDeleting(t); s.hasActed() != want {
			t.Errorf("%s has acted: %t; the cell is %s: %s", s.name, !want, cell.Outcome, cell.Reason)
		}
	}
}

func canForbidDeleting(t *testing.T) bool {
	dir, refused := t.TempDir(), make(chan bool)
	go func() {
		runtime.LockOSThread()
		process.ForbidDeleting()
		refused <- os.Remove(dir) != nil
		select {} // A thread that ends kills the Terraform that another test has started from it.
	}()
	return <-refused
}
