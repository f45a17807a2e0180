package publish

import (
	"reflect"
	"slices"
	"sync"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/evidence/redact"
	"github.com/kuberepro/kuberepro/reports"
)

// Redaction says what to hide beyond the built-in rules, or to hide nothing.
type Redaction struct {
	Patterns []string
	Off      bool
	// KeepIdentity leaves the user's name and home folder, which are no secrets, and which the paths in their own results need.
	KeepIdentity bool
}

// Cleaner hides the secrets of one run.
type Cleaner struct {
	*redact.Redactor
	off bool
	// mu lets Text, Err and Results be called from any goroutine.
	mu *sync.Mutex
}

// NewCleaner learns the secrets of a run from the list that each cell has saved, and by searching the cells that have none.
// With thorough it searches them all.
func (r Run) NewCleaner(redaction Redaction, thorough bool) (Cleaner, error) {
	redactor, err := redact.New(redaction.Patterns...)
	if err != nil || redaction.Off {
		return Cleaner{Redactor: redactor, off: true}, err
	}
	if !redaction.KeepIdentity {
		redactor.LearnIdentity()
	}
	learned := map[string]bool{}
	for _, cell := range r.Results.Cells {
		// The title of exec is a command line. A cell that never started has these in no file.
		for _, text := range append([]string{cell.Title, cell.Workaround}, cell.Upstream...) {
			if !learned[text] {
				learned[text] = true
				redactor.Learn("", []byte(text))
			}
		}
		if cell.Missing {
			continue
		}
		listed, err := redactor.Load(r.CellDir(cell.ID))
		if err == nil && (thorough || !listed || len(redaction.Patterns) > 0) {
			err = redactor.LearnFolder(r.CellDir(cell.ID))
		}
		if err != nil {
			return Cleaner{}, err
		}
		if !cell.HasVerdict() || !listed {
			redactor.Learn("", []byte(cell.Reason))
		}
	}
	return Cleaner{Redactor: redactor, mu: new(sync.Mutex)}, nil
}

// ScenarioCleaner hides the secrets that the files of a scenario hold. It is for texts that come before any evidence.
func ScenarioCleaner(files map[string][]byte) Cleaner {
	redactor, _ := redact.New() // Only a pattern can fail.
	redactor.LearnScenario(files)
	return Cleaner{Redactor: redactor, mu: new(sync.Mutex)}
}

// Text hides the secrets in a text.
func (c Cleaner) Text(text string) string {
	if c.off {
		return text
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.Clean(text)
}

// Err hides the secrets in the message of an error, which may be nil.
func (c Cleaner) Err(err error) error {
	if err == nil {
		return nil
	}
	return cleanError{c.Text(err.Error()), err}
}

type cleanError struct {
	message string
	cause   error
}

func (e cleanError) Error() string { return e.message }
func (e cleanError) Unwrap() error { return e.cause }

// Log hides the secrets in a log of the cell in a folder, as a bundle does.
func (c Cleaner) Log(dir, name, text string) string {
	if c.off {
		return text
	}
	return c.CleanFile(dir, "logs/"+name, text)
}

// Results hides the secrets in every text of the results, apart from the names and versions, which a replay needs.
func (c Cleaner) Results(results reports.Results) reports.Results {
	c.redactValue(reflect.ValueOf(&results).Elem())
	return results
}

// unredacted lists the fields that are left alone. Any other is redacted, so a new field is safe from the start.
var unredacted = map[reflect.Type][]string{
	reflect.TypeFor[reports.Results](): {"Profile", "Shard", "Pending", "Kuberepro"},
	reflect.TypeFor[reports.Cell](): {
		"ID", "Scenario", "Variant", "Backend", "Versions", "Shard", "Control", "Outcome", "Symptom", "Expected", "Status", "Reported", "ScenarioDigest", "Kuberepro",
	},
	reflect.TypeFor[reports.Requirement](): {"Group", "Scenario", "Variant"},
	reflect.TypeFor[reports.Artifact]():    {"Name", "Version", "Source", "Digest"},
}

// redactValue redacts a value in place. It first copies whatever the value shares with others.
func (c Cleaner) redactValue(value reflect.Value) {
	switch kind := value.Kind(); {
	case value.IsZero():
	case kind == reflect.String:
		value.SetString(c.Text(value.String()))
	case kind == reflect.Struct:
		for field, inner := range value.Fields() {
			if field.IsExported() && !slices.Contains(unredacted[value.Type()], field.Name) {
				c.redactValue(inner)
			}
		}
	case kind == reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for i := range value.Len() {
			c.redactValue(value.Index(i))
		}
	case kind == reflect.Pointer:
		value.Set(c.cleanCopy(value.Elem()).Addr())
	case kind == reflect.Map:
		cleaned := reflect.MakeMap(value.Type())
		for key, item := range value.Seq2() {
			cleaned.SetMapIndex(key, c.cleanCopy(item))
		}
		value.Set(cleaned)
	}
}

func (c Cleaner) cleanCopy(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	c.redactValue(copied)
	return copied
}

// Detail reads and redacts the detail.json of the cell in a folder. Each text is redacted by itself, so that the JSON stays valid.
func (c Cleaner) Detail(dir string) (*detail.Detail, error) {
	if dir == "" {
		return nil, nil
	}
	found, err := detail.Read(dir)
	if found == nil {
		return nil, err
	}
	for _, text := range found.Texts() {
		*text = c.Text(*text)
	}
	return found, nil
}

// AlreadyClean returns a cleaner that changes nothing, for results that have been redacted before.
func AlreadyClean() Cleaner { return Cleaner{off: true} }
