package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize/english"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/publish/page"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/internal/sys/stamp"
	"github.com/kuberepro/kuberepro/reports"
)

// issue returns ISSUE.md, with a section for the most urgent cell of each scenario.
func issue(run publish.Run, record Record, file string) string {
	var out strings.Builder
	cells := slices.Clone(run.Results.Cells)
	slices.SortStableFunc(cells, func(a, b reports.Cell) int { return page.Urgency(b) - page.Urgency(a) })
	told, answers := map[string]bool{}, map[string]reports.Answer{}
	for _, answer := range run.Results.Answers() {
		answers[answer.Scenario] = answer
	}
	for _, cell := range cells {
		if !told[cell.Scenario] && (len(told) == 0 || page.Urgency(cell) > 1) {
			told[cell.Scenario] = true
			describeCell(&out, cell, answers[cell.Scenario], run, record.summary)
		}
	}
	fmt.Fprintf(&out, "## The attachment\n\n%s Open `index.html` in it, or run it again:\n\n%s\n", run.Results.Overview(), code(replayCommand(file)))
	out.WriteString("To check a fix, add `--build PROGRAM=CHECKOUT` or `--with PROGRAM=VERSION`.\n\n")
	fmt.Fprintf(&out, "- Packed by kuberepro %s\n", printable.Markdown(record.PackedBy))
	for _, line := range record.Lines() {
		fmt.Fprintf(&out, "- %s\n", printable.Markdown(line))
	}
	return out.String()
}

func replayCommand(file string) string {
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	return "kuberepro replay " + shellescape.Quote(file)
}

// Lines says what was hidden, what was cut, and what may keep the bundle from replaying.
func (r Record) Lines() []string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(r.Redacted)) {
		kinds = append(kinds, fmt.Sprintf("%s %d (in %s)", kind, r.Redacted[kind].Values, english.Plural(r.Redacted[kind].Places, "place", "")))
	}
	lines := []string{"Redacted: " + cmp.Or(strings.Join(kinds, ", "), "nothing was found"), "Trimmed: " + cmp.Or(strings.Join(r.Trimmed, "; "), "nothing")}
	if r.Redacted == nil {
		lines[0] = "NOT redacted"
	}
	for _, risk := range r.MayNotReplay {
		lines = append(lines, "MAY NOT REPLAY: "+risk)
	}
	return lines
}

// conditions matches the comments at the end of commands.sh, whose CEL means nothing without the scenario. Expected and Actual stand for them.
var conditions = regexp.MustCompile(`(?m)^# It (is healthy|has the symptom .*) when: .*\n`)

func describeCell(out *strings.Builder, cell reports.Cell, answer reports.Answer, run publish.Run, summary string) {
	text, dir := printable.Markdown, run.CellDir(cell.ID)
	found, _ := detail.Read(dir) // It has just been written.
	if found == nil {
		found = &detail.Detail{}
	}
	fmt.Fprintf(out, "# %s\n\n", text(cmp.Or(found.Title, answer.Title)))
	if summary != "" {
		out.WriteString(text(summary) + "\n\n")
	}
	out.WriteString(answer.Markdown() + "\n")
	out.WriteString("## Versions\n\n| program | version | source | digest |\n|---|---|---|---|\n")
	for _, artifact := range cell.Artifacts {
		fmt.Fprintf(out, "| %s | %s | %s | %.19s |\n", text(artifact.Name), text(artifact.Version), text(artifact.Source), text(artifact.Digest))
	}
	fmt.Fprintf(out, "| kuberepro | %s | | |\n", text(cmp.Or(cell.Kuberepro, stamp.Unknown)))
	fmt.Fprintf(out, "\nBackend: %s. Stand-ins: %s.\n\n## Steps\n\n", text(cell.Backend), text(cmp.Or(strings.Join(cell.StandIns, "; "), "none")))
	if commands, err := os.ReadFile(filepath.Join(dir, "plain", "commands.sh")); err == nil {
		fmt.Fprintf(out, "The files are in the attachment, in %s.\n\n%s\nOr with kuberepro:\n\n", text("cells/"+cell.ID+"/plain"), code(conditions.ReplaceAllString(string(commands), "")))
	}
	expected := cmp.Or(found.Requirement, "The healthy behaviour that the scenario describes.")
	for _, control := range run.Results.Cells {
		if control.ID == cell.Control && control.Outcome == reports.Absent {
			expected += " In the control: " + control.Reason
		}
	}
	if page.IsCommand(cell) {
		expected = "The command passes."
	}
	fmt.Fprintf(out, "%s\n## Expected\n\n%s\n\n## Actual\n\n%s\n## Evidence\n\n", code(page.Rerun(cell, dir)), text(expected), actual(cell, found))
	for _, finding := range found.Findings {
		fmt.Fprintf(out, "- %s: %s\n", text(finding.Rule), text(finding.Sentence))
	}
	for _, other := range run.Results.Cells {
		if other.ID == cell.Control {
			fmt.Fprintf(out, "- the control, without the trigger, was %s: %s\n", text(other.Label()), text(other.Reason))
		}
	}
	fmt.Fprintf(out, "- the timeline, logs and objects are in the bundle, under %s\n\n", text("cells/"+cell.ID))
}

// actual says what the cell saw. It keeps any lines after the first as they are, since they are a program's output.
func actual(cell reports.Cell, found *detail.Detail) string {
	seen, _, _ := strings.Cut(cell.Reason, "\nIn the timeline, ")
	sentence, output, _ := strings.Cut(cmp.Or(found.Seen, seen), "\n")
	text := fmt.Sprintf("**%s**, with the variant %s: %s\n", printable.Markdown(cell.Label()), printable.Markdown(cell.Variant), printable.Markdown(sentence))
	if output != "" {
		text += "\n" + fenced("text", output)
	}
	return text
}

func code(commands string) string { return fenced("sh", commands) }

// fenced returns a block of code, with more backticks than the text holds in a row.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimSpace(printable.Text(text)) + "\n" + fence + "\n"
}
