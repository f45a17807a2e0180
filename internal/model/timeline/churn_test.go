package timeline

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// workload writes the audit log of one controller and its pods, a millisecond a line.
type workload struct {
	Timeline
	t   *testing.T
	now time.Time
	// named is set for a controller that chooses the names itself.
	named       bool
	kind, owner string
	manager     string
	// pods holds a name and a UID for each place.
	pods map[int][2]string
	made int
}

func newWorkload(t *testing.T, named bool) *workload {
	w := &workload{t: t, now: time.Unix(1e9, 0), named: named, kind: "Set", owner: "set-1", manager: "controller", pods: map[int][2]string{}}
	w.BeginChurn()
	w.edit()
	return w
}

func (w *workload) edit() {
	w.now = w.now.Add(time.Millisecond)
	w.NoteEdit(w.now)
}

func (w *workload) log(place int, verb, subresource string, code int, request, answer string) {
	w.t.Helper()
	w.now = w.now.Add(time.Millisecond)
	line := fmt.Sprintf(`{"stage":"ResponseComplete","requestReceivedTimestamp":%q,"verb":%q,"userAgent":%q,"user":{"username":%[3]q},`+
		`"objectRef":{"resource":"pods","namespace":"default","name":%q,"subresource":%q},"responseStatus":{"code":%d},"requestObject":%s,"responseObject":%s}`,
		w.now.UTC().Format("2006-01-02T15:04:05.000000Z"), verb, w.manager, w.pods[place][0], subresource, code, request, answer)
	event, isWrite, err := parseAuditLine([]byte(line))
	if err != nil {
		w.t.Fatal(err)
	}
	if isWrite {
		w.Add(event)
	}
}

// pod gives every answer the same version, as a write that stores nothing does.
func (w *workload) pod(place int, metadata, phase string) string {
	return fmt.Sprintf(`{"kind":"Pod","metadata":{"name":%q,"uid":%q,"resourceVersion":%[2]q,"generateName":"web-",%s`+
		`"ownerReferences":[{"kind":%q,"uid":%q,"controller":true}]},"status":{"phase":%q}}`, w.pods[place][0], w.pods[place][1], metadata, w.kind, w.owner, phase)
}

func (w *workload) create(place, revision int) {
	w.made++
	name := fmt.Sprintf("web-%05d", w.made)
	if w.named {
		name = fmt.Sprint("web-", place)
	}
	w.pods[place] = [2]string{name, fmt.Sprint("uid-", w.made)}
	w.log(place, "create", "", 201, fmt.Sprintf(`{"metadata":{"labels":{"revision":"%d"}}}`, revision), w.pod(place, "", "Pending"))
}

// remove asks twice, as the node does to finish a deletion.
func (w *workload) remove(place int) {
	for range 2 {
		w.log(place, "delete", "", 200, "{}", w.pod(place, "", "Running"))
	}
}

func (w *workload) evict(place int, options string) {
	w.log(place, "create", "eviction", 201, `{"deleteOptions":`+options+`}`, `{"kind":"Status","status":"Success"}`)
}

func (w *workload) fill(from, to, revision int) {
	for place := from; place < to; place++ {
		w.create(place, revision)
	}
}

func (w *workload) empty(from, to int) {
	for place := from; place < to; place++ {
		w.remove(place)
	}
}

// roll replaces every pod, so many at a time.
func (w *workload) roll(pods, together, revision int) {
	for from := 0; from < pods; from += together {
		w.empty(from, min(from+together, pods))
		w.fill(from, min(from+together, pods), revision)
	}
}

func TestRecreationsGoByWhatReplacesWhat(t *testing.T) {
	for _, test := range []struct {
		name string
		// Each round follows the creation of ten pods.
		rounds           int
		round            func(w *workload, revision int)
		generated, named int
	}{
		{"a rollout", 1, func(w *workload, revision int) { w.edit(); w.roll(10, 1, revision) }, 1, 1},
		{"rollouts", 5, func(w *workload, revision int) { w.edit(); w.roll(10, 3, revision) }, 1, 1},
		{"rollbacks", 5, func(w *workload, revision int) { w.edit(); w.roll(10, 1, revision%2) }, 1, 1},
		{"scaling up", 5, func(w *workload, revision int) { w.edit(); w.create(10+revision, 0) }, 0, 0},
		{"scaling down", 5, func(w *workload, revision int) { w.edit(); w.remove(revision) }, 0, 0},
		{"scaling down and up", 5, func(w *workload, _ int) { w.edit(); w.empty(1, 10); w.edit(); w.fill(1, 10, 0) }, 0, 1},
		{"each pod evicted once", 9, func(w *workload, place int) { w.evict(place, "{}"); w.create(place, 0) }, 1, 1},
		{"a loop", 5, func(w *workload, _ int) { w.roll(1, 1, 0) }, 5, 5},
		{"a loop of all pods", 5, func(w *workload, _ int) { w.roll(10, 10, 0) }, 5, 5},
		{"a loop of evictions", 5, func(w *workload, _ int) { w.evict(0, "{}"); w.create(0, 0) }, 5, 5},
		{"a loop that changes the pod", 5, func(w *workload, revision int) { w.roll(1, 1, revision) }, 5, 5},
		{"a step that changes nothing, and new pods each time", 5, func(w *workload, _ int) { w.edit(); w.roll(10, 1, 0) }, 5, 5},
		{"a loop after scaling down", 1, func(w *workload, _ int) { w.empty(1, 10); w.roll(1, 1, 0); w.roll(1, 1, 0) }, 2, 2},
		{"a loop that one step sets off", 1, func(w *workload, _ int) { w.edit(); w.roll(1, 1, 1); w.roll(1, 1, 2); w.roll(1, 1, 3) }, 2, 2},
		{"a new owner each time", 5, func(w *workload, revision int) { w.remove(0); w.owner = fmt.Sprint(revision); w.create(0, 0) }, 0, 5},
		{"steps that delete and apply", 3, func(w *workload, _ int) { w.manager = "kuberepro"; w.remove(0); w.edit(); w.create(0, 0) }, 3, 3},
	} {
		for named, want := range map[bool]int{false: test.generated, true: test.named} {
			w := newWorkload(t, named)
			w.fill(0, 10, 0)
			for round := range test.rounds {
				test.round(w, round+1)
			}
			if got := w.Churn(); got != (Churn{Recreations: want}) {
				t.Errorf("%s (names of their own: %t): %+v; want %d recreations", test.name, named, got, want)
			}
		}
	}
}

func TestAnyMixOfRolloutsAndScalingIsHealthyAndALoopAfterItIsNot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 40 {
		w := newWorkload(t, trial%2 == 0)
		pods, revision := 3, 0
		w.fill(0, pods, revision)
		for range 10 {
			w.edit()
			if wanted := 1 + random.IntN(6); random.IntN(2) == 0 {
				w.fill(pods, wanted, revision)
				w.empty(wanted, pods)
				pods = wanted
			} else {
				revision++
				w.roll(pods, wanted, revision)
			}
		}
		healthy := w.Churn().Recreations
		for range 4 {
			w.roll(1, 1, revision)
		}
		if looping := w.Churn().Recreations; healthy > 1 || looping != 4 {
			t.Fatalf("trial %d: %d recreations, and %d after four rounds of a loop", trial, healthy, looping)
		}
	}
}

func TestALoopThatCreatesFirstCounts(t *testing.T) {
	w := newWorkload(t, false)
	w.create(0, 0)
	for place := range 9 {
		w.create(place+1, 0)
		w.remove(place)
	}
	if got := w.Churn().Recreations; got != 4 {
		t.Errorf("%d recreations; want 4, since two lineages take turns", got)
	}
}

func TestOnlyAJobsCompletionsAreNoRecreations(t *testing.T) {
	for kind, want := range map[string]int{"Job": 0, "Widget": 4} {
		w := newWorkload(t, false)
		w.kind = kind
		for range 5 {
			w.create(0, 0)
			w.log(0, "patch", "status", 200, "{}", w.pod(0, "", "Succeeded"))
			w.remove(0)
		}
		if got := w.Churn().Recreations; got != want {
			t.Errorf("a %s: %d recreations; want %d", kind, got, want)
		}
	}
}

func TestChurnCountsFromTheFirstStep(t *testing.T) {
	w := newWorkload(t, false)
	w.create(0, 0)
	w.roll(1, 1, 0)
	w.roll(1, 1, 0)
	w.BeginChurn()
	w.roll(1, 1, 0)
	if got := w.Churn().Recreations; got != 1 {
		t.Errorf("%d recreations", got)
	}
}

func TestAnEvictionIsADeletionByWhoeverAskedForIt(t *testing.T) {
	w := newWorkload(t, true)
	w.create(0, 0)
	w.manager = "rehearsal"
	w.evict(0, `{"dryRun":["All"]}`)
	w.manager = "drainer"
	w.evict(0, "{}")
	w.manager = "node"
	w.remove(0)
	if got := w.History(Key{"pods", "default", "web-0"}).Deleters; !slices.Equal(got, []string{"drainer"}) {
		t.Errorf("deleted by %v", got)
	}
}

func TestRemovingTheLastFinalizerHasAnEffect(t *testing.T) {
	for metadata, want := range map[string]int{
		`"deletionTimestamp":"2026-01-01T00:00:00Z",`:                                 0,
		`"deletionTimestamp":"2026-01-01T00:00:00Z","finalizers":["a/b"],`:            1,
		`"deletionTimestamp":"2026-01-01T00:00:00Z","deletionGracePeriodSeconds":30,`: 1,
	} {
		w := newWorkload(t, true)
		w.create(0, 0)
		w.remove(0)
		w.log(0, "update", "", 200, "{}", w.pod(0, metadata, "Running"))
		if got := w.History(Key{"pods", "default", "web-0"}).NoOpWrites; got != want || w.Churn().NoOpWrites != want {
			t.Errorf("%s: %d writes to no effect, and %+v; want %d", metadata, got, w.Churn(), want)
		}
	}
}

func FuzzAuditLines(f *testing.F) {
	f.Add(write{verb: "create", code: 201}.line())
	f.Add(write{verb: "update", code: 422, subresource: "status"}.line())
	f.Add(write{verb: "deletecollection", code: 200}.line())
	f.Fuzz(func(t *testing.T, line string) {
		event, isWrite, err := parseAuditLine([]byte(line))
		if err != nil || !isWrite {
			return
		}
		var timeline Timeline
		timeline.BeginChurn()
		timeline.Add(event)
		withBodies(event, []byte(line))
		if !json.Valid([]byte(line)) || len(timeline.Events()) != 1 || timeline.Churn() != (Churn{}) {
			t.Errorf("one line gave %+v", timeline.Events())
		}
	})
}

func TestASecretThatIsRecreatedCounts(t *testing.T) {
	for stepEachTime, want := range map[bool]int{false: 4, true: 1} {
		w := newWorkload(t, true)
		for range 5 {
			if stepEachTime {
				w.edit()
			}
			for _, write := range []Event{{Verb: "delete", Code: 200}, {Verb: "create", Code: 201}} {
				w.now = w.now.Add(time.Millisecond)
				write.Time, write.Source, write.Key = w.now, FromAudit, Key{"secrets", "default", "login"}
				w.Add(write)
			}
		}
		if got := w.Churn().Recreations; got != want {
			t.Errorf("with a step each time %t: %d recreations; want %d", stepEachTime, got, want)
		}
	}
}
