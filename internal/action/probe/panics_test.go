package probe

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/model/crash"
)

// reconcileSecret is a fixture with two panics in one function.
//
//go:noinline
func reconcileSecret(name, key *string) string {
	found := *name
	return found + *key
}

// stackOf returns the stack of a real panic, as Go prints it.
func stackOf(name *string) (stack string) {
	defer func() {
		_ = recover()
		stack = string(debug.Stack())
	}()
	return reconcileSecret(name, nil)
}

const nilPointer = "runtime error: invalid memory address or nil pointer dereference"

func TestEachPanicIsLaidToItsNamespaceWithItsOwnLine(t *testing.T) {
	noName, noKey := stackOf(nil), stackOf(new(string))
	for style, format := range map[string]string{
		"caught":                `E0102 "Observed a panic" namespace="%[1]s" panic="%[2]s" stacktrace=<` + "\n%[3]s >\n" + `E0102 "Reconciler error" err="panic: %[2]s [recovered]" namespace="%[1]s"` + "\n",
		"named after the stack": `E0102 Observed a panic: "a value" (%[2]s)` + "\n%[3]s" + `ERROR Reconciler error {"namespace": "%[1]s", "error": "panic: %[2]s [recovered]"}` + "\n",
	} {
		found := new(panicReader).read(fmt.Sprintf(format, "probe-00001", nilPointer, noName) + fmt.Sprintf(format, "probe-00002", nilPointer, noKey))
		if first, second := found["probe-00001"], found["probe-00002"]; first.Line == 0 || second.Line != first.Line+1 {
			t.Errorf("%s: %v", style, found)
		}
	}
	fatal := fmt.Sprintf("INFO\tObserved a panic in reconciler: %[1]s\t{\"namespace\": \"probe-00003\"}\npanic: %[1]s [recovered]\n\tpanic: %[1]s\n\n%[2]s", nilPointer, noKey)
	// A program that ends writes its last words line by line.
	var reader panicReader
	for line := range strings.Lines(fatal) {
		if found, has := reader.read(reader.take(line, false))["probe-00003"]; has && found.Line > 0 {
			return
		}
	}
	t.Error("the crash has no line")
}

func TestAPanicHasOneNameWhateverTriggersIt(t *testing.T) {
	g := gomega.NewWithT(t)
	self, err := os.Executable()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	reported := func(kind string, trigger edit, stack string) (name, title string) {
		seq := offline()
		seq.subject.Kind = kind
		found, _ := crash.First("panic: " + nilPointer + "\n\n" + stack)
		seq.onCandidate = func(t trial, c *candidate) { name, title = c.name(self), c.title(t) }
		seq.report(trial{Family: input, Edits: []edit{trigger}}, seq.panicCandidate(found))
		g.Expect(seq.skipIfHidden(trigger)).To(gomega.BeFalse(), "a second panic may lie under the same field")
		return name, title
	}
	secret, key := path{".spec", ".secret"}, path{".spec", ".secret", ".name"}
	name, title := reported("things", edit{secret, secret, []byte("{}")}, stackOf(nil))
	g.Expect(name).To(gomega.MatchRegexp(`^panics-panicstest-[0-9a-f]{6}$`))
	g.Expect(title).To(gomega.MatchRegexp(`with spec.secret: \{\}, the operator panics at panics_test.go:\d+: ` + nilPointer + "$"))
	same, _ := reported("clusters", edit{key, key, nil}, stackOf(nil))
	other, _ := reported("things", edit{secret, secret, []byte("{}")}, stackOf(new(string)))
	g.Expect(name).To(gomega.And(gomega.Equal(same), gomega.Not(gomega.Equal(other))))

	found, _ := crash.First("panic: x\n\n" + stackOf(nil))
	g.Expect(stablePlace(self, found)).To(gomega.MatchRegexp(`probe\.\w+\+\d$`), "the place does not depend on the lines above its function")
	g.Expect(stablePlace("panics_test.go", found)).To(gomega.HaveSuffix(fmt.Sprint("panics_test.go+", found.Line)))
}
