package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

const apiServer = "the API server"

// rank orders suspects, the likeliest first.
type rank int

const (
	// seen is a change that the audit log shows.
	seen rank = iota
	// ownerLacks is a default in a part that was copied from the object's owner, which does not have it.
	ownerLacks
	// mayBeDefault holds its default, which the writer may also have sent.
	mayBeDefault
	// routine is what happens to every object of the kind.
	routine
)

// suspect is a field that may not be stored as its writer wants it.
type suspect struct {
	change
	by    string
	rank  rank
	owner string
	// inControl is set if the control's object has the same value there, and no loop.
	inControl bool
}

// suspects lists the fields in which the stored object may differ from a write, the likeliest first.
// others are the changes that came after the write.
func (e Evidence) suspects(write timeline.Write, others ...suspect) []suspect {
	sent, whole := sentBy(write)
	all := slices.Concat(admissionChanges(write, sent, whole), others)
	owner, ownerSpec := e.ownerOf(write)
	for _, s := range e.defaults(write) {
		copied, ownerHasIt := copiedFrom(ownerSpec, write.Stored, s.path)
		hasParent, wasSent := holds(sent, s.path)
		switch {
		case slices.ContainsFunc(all, func(other suspect) bool { return slices.Equal(s.path[:min(len(s.path), len(other.path))], other.path) }):
			continue
		case !whole && (!hasParent || wasSent), whole && ownerHasIt:
			continue
		case !whole && s.rank != routine:
			// A patch is logged as it was sent.
			s.rank = seen
		case copied && s.rank != routine:
			s.rank, s.owner = ownerLacks, owner
		}
		all = append(all, s)
	}
	if e.ControlObject != nil {
		control := e.ControlObject(write.Key)
		for i, s := range all {
			all[i].inControl = control != nil && encode(at(control, s.path)) == encode(s.after)
		}
	}
	slices.SortStableFunc(all, func(a, b suspect) int {
		return cmp.Or(a.order()-b.order(), weight(a.change)-weight(b.change))
	})
	return all
}

// order sorts suspects, the likeliest first. One that the control shares comes after the others, and a routine one last.
func (s suspect) order() int {
	if s.rank == routine {
		return 2 * int(routine)
	} else if s.inControl {
		return int(routine + s.rank)
	}
	return int(s.rank)
}

// weight puts changes to containers first, since they matter most.
func weight(c change) int {
	if c.path[0] == "metadata" {
		return 100
	}
	return len(c.path)*2 - strings.Count(strings.ToLower(c.path[max(0, len(c.path)-2)]), "containers")
}

// holds reports whether an object has the parent of a field, and whether it names the field, if only as null.
func holds(object map[string]any, path []string) (parent, field bool) {
	fields, parent := at(object, path[:len(path)-1]).(map[string]any)
	_, field = fields[path[len(path)-1]]
	return parent, field
}

// sentBy returns what a write asked for, and whether that is the whole object with its defaults filled in.
func sentBy(write timeline.Write) (sent map[string]any, whole bool) {
	if write.JSONPatch == nil {
		return write.Requested, write.Verb != "patch"
	}
	// Applied to the result, a JSON patch brings back what did not last.
	operations, _ := jsonpatch.DecodePatch(write.JSONPatch) // The API server has accepted it.
	document := []byte(encode(write.Stored))
	for _, operation := range operations {
		if patched, err := (jsonpatch.Patch{operation}).Apply(document); err == nil && !shiftsList(operation) {
			document = patched
		}
	}
	_ = kubejson.Unmarshal(document, &sent)
	return sent, false
}

// shiftsList is true of an operation that adds or removes a list item, and so does something else the second time.
func shiftsList(operation jsonpatch.Operation) bool {
	path, _ := operation.Path()
	return operation.Kind() != "replace" && strings.Trim(path[strings.LastIndex(path, "/")+1:], "0123456789-") == ""
}

// admissionChanges lists the differences that the audit log shows between a request and the stored object.
func admissionChanges(write timeline.Write, sent map[string]any, whole bool) (found []suspect) {
	if sent == nil {
		return nil
	}
	for _, c := range compare(nil, desiredState(sent), desiredState(write.Stored)) {
		s := suspect{change: c, by: authorOf(c, write.Patches)}
		_, named := holds(sent, c.path)
		switch {
		case strings.HasPrefix(c.path[len(c.path)-1], "$"), !whole && c.before == nil && !named && write.JSONPatch == nil && s.by == apiServer:
			// A patch says nothing of what it leaves out, and a strategic one holds directives.
			continue
		case s.by == apiServer && c.before == nil && write.Creation():
			s.rank = routine
		}
		found = append(found, s)
	}
	return found
}

// authorOf finds the last webhook whose patch reaches the field and names it. List indexes shift, so they are not compared.
func authorOf(c change, patches []timeline.WebhookPatch) string {
	last := strings.TrimSuffix(strings.TrimPrefix(c.path[len(c.path)-1], "[name="), "]")
	if strings.HasPrefix(last, "kube-api-access-") {
		return apiServer // A patch repeats this volume when it moves it.
	}
	field := fieldsOf(c.path)
	for _, patch := range slices.Backward(patches) {
		for _, operation := range patch.Operations {
			keys := operation.Keys()
			shared := min(len(keys), len(field))
			named := c.after == nil || strings.HasPrefix(last, "[") || slices.Contains(keys, last) || strings.Contains(string(operation.Value), encode(last))
			if slices.Equal(keys[:shared], field[:shared]) && named {
				return "the webhook " + patch.Webhook
			}
		}
	}
	return apiServer
}

func differencesOf(suspects []suspect) (differences []detail.Difference) {
	for _, s := range suspects {
		differences = append(differences, s.difference(s.by))
	}
	return differences
}

// blame names the likeliest suspects, in a clause that follows the description of a loop.
func blame(suspects []suspect, writer string) string {
	if len(suspects) == 0 {
		return "; it is stored as " + writer + " sends it, and no webhook or default was seen to change it"
	}
	first := suspects[0]
	likeliest := slices.DeleteFunc(slices.Clone(suspects), func(s suspect) bool { return s.order() != first.order() })
	paths := few(pathsOf(differencesOf(likeliest)))
	switch first.rank {
	case seen:
		return "; it is not stored as " + writer + " asks, since " + byAuthors(likeliest)
	case ownerLacks:
		return fmt.Sprintf("; %s sets %s, which %s leaves out", first.by, paths, first.owner)
	case mayBeDefault:
		return fmt.Sprintf("; the likely cause is %s, which %s sets if %s leaves it out", paths, first.by, writer)
	}
	return "; no webhook changed it, and it has only routine defaults, such as " + paths
}

func byAuthors(suspects []suspect) string {
	var doers []string
	paths := map[string][]string{}
	for _, s := range suspects {
		doer := s.by + " sets "
		if s.after == nil {
			doer = s.by + " removes "
		}
		if paths[doer] == nil {
			doers = append(doers, doer)
		}
		paths[doer] = append(paths[doer], pathText(s.path))
	}
	for i, doer := range doers {
		doers[i] += few(paths[doer])
	}
	return strings.Join(doers, ", and ")
}

func pathsOf(differences []detail.Difference) (paths []string) {
	for _, d := range differences {
		paths = append(paths, d.Path)
	}
	return paths
}
