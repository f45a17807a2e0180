package probe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
)

// report says what was found, tried and left. Each text from a sample or an operator goes through quote.
func (j *Job) report(quote func(string) string) string {
	var text strings.Builder
	list := func(heading string, items []string) {
		if len(items) > 0 {
			text.WriteString("\n" + heading + "\n\n")
		}
		for _, item := range items {
			text.WriteString("- " + quote(item) + "\n")
		}
	}
	r := j.record
	slices.SortFunc(r.Findings, func(a, b finding) int { return cmp.Compare(a.Name, b.Name) })
	byState := map[string][]string{}
	for _, f := range r.Findings {
		byState[f.State] = append(byState[f.State], strings.TrimSuffix(f.Name+": "+f.Title+" ("+f.Why+")", " ()"))
	}
	versions := pairs.Format("%s %s", r.Versions)
	fmt.Fprintf(&text, "%s in %s, on %s.\n", english.Plural(len(byState[confirmed]), "new finding", ""), english.Plural(len(r.Tried), "trial", ""), quote(strings.Join(versions, " and ")))
	list("Each of these is a scenario in "+quote(j.path(findingsFolder))+", with a bundle in "+quote(j.path(bundlesFolder))+":", byState[confirmed])
	list("These were seen again, and are accepted:", byState[accepted])
	// Earlier releases stored the state duplicate.
	list("These alarms are no findings. Those that were run have their scenarios in "+quote(j.path(unconfirmedFolder))+":", slices.Concat(byState[unconfirmed], byState["duplicate"]))
	var failures []string
	for _, o := range r.Tried {
		if o.Failure != "" {
			failures = append(failures, o.Trial+": "+o.Failure)
		}
	}
	list("This was odd in the healthy runs, and may be worth a look:", r.Remarks)
	list("These trials could not be finished:", failures)
	list("What was tried, which "+recordFile+" lists in full:", r.coverage())
	list("No container ran but the operator's, so whatever it asks of its application was out of sight. The stand-ins were:", r.StandIns)
	if len(r.Left) > 0 {
		text.WriteString("\nThe probe ended with " + english.Plural(len(r.Left), "trial", "") + " left. Go on with --resume, or choose fields with --focus.\n")
	}
	return text.String()
}

// coverage counts the trials of each group.
func (r record) coverage() (lines []string) {
	for _, group := range []string{"faults", "inputs", "surroundings"} {
		tried := filter(r.Tried, func(o outcome) bool { return groupOf(o.Family) == group })
		skipped := filter(tried, func(o outcome) bool { return o.SkipReason != "" })
		left := filter(r.Left, func(t trial) bool { return groupOf(t.Family) == group })
		if len(tried)+len(left) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d tried, of which %d could show nothing, and %d left", group, len(tried), len(skipped), len(left)))
		}
	}
	return lines
}

func groupOf(family string) string {
	return cmp.Or(map[string]string{input: "inputs", longName: "inputs", madeAgain: "inputs", deletion: "inputs", faulty: "faults"}[family], "surroundings")
}

// cleaner hides the secrets of the samples in what a probe prints.
type cleaner struct{ publish.Cleaner }

func newCleaner(samples []*unstructured.Unstructured) cleaner {
	files := map[string][]byte{}
	for i, object := range samples {
		files[fmt.Sprint(i, ".json")], _ = object.MarshalJSON() // It was read from YAML.
	}
	return cleaner{publish.ScenarioCleaner(files)}
}

var cutWord = regexp.MustCompile(`[^\s"]+…`)

// Text also drops a word that shorten has cut, since a part of a secret would not be found.
func (c cleaner) Text(text string) string {
	return c.Cleaner.Text(cutWord.ReplaceAllString(text, "…"))
}
