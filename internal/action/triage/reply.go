package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/internal/sys/printable"
	"github.com/kuberepro/kuberepro/reports"
)

// maxReason is in characters.
const maxReason = 600

// writeBundle writes the bundle of a run.
func (j *Job) writeBundle(ctx context.Context, dir string) error {
	ran, err := bundle.Read(dir)
	if err != nil {
		return err
	}
	record, err := bundle.Write(ctx, j.path(bundleFile), ran, bundle.Options{Lint: library.Mistakes})
	if err != nil {
		return err
	}
	j.bundled = true
	j.Say("Wrote " + j.path(bundleFile) + ". No rule finds every secret, so look through it before you post it.")
	for _, caution := range slices.Concat(record.MayNotReplay, record.Cautions) {
		j.Say("Check: " + caution)
	}
	return nil
}

func versionsOf(cell reports.Cell) string {
	return strings.Join(pairs.Format("%s %s", cell.Versions), ", ")
}

// reasonOf returns a cell's reason for the reply, without the gaps of a draft, which are listed apart.
func reasonOf(cell reports.Cell) string {
	_, evidence, ran := draftResult(cell)
	switch {
	case !ran:
		return shorten(cell.Reason)
	case needsRealNode(cell):
		return shorten(evidence) + " (only a real node could tell, since " + cell.RealNode + ")"
	}
	return shorten(evidence)
}

// shorten keeps both ends of a long reason, since the cause is often in the last line of a log.
func shorten(reason string) string {
	letters := []rune(reason)
	if len(letters) <= maxReason {
		return reason
	}
	return string(letters[:maxReason/2]) + " ... " + string(letters[len(letters)-maxReason/2:])
}

func describe(cell reports.Cell) string {
	return fmt.Sprintf("%s on %s: %s", outcome.Describe(cell), versionsOf(cell), reasonOf(cell))
}

// answer is how a triage ended.
type answer struct {
	// message is the quoted one that was seen, if that is all there is, and symptom its name.
	message, symptom string
	summary          string
	// asksReporter is set if the report was run to its end or could not be read, so that its writer can help.
	asksReporter bool
}

func needsRealNode(cell reports.Cell) bool { return cell.RealNode != "" && !cell.Moved() }

func needsConsent(cell reports.Cell) bool {
	return strings.Contains(cell.Reason, trust.ErrNoConsent.Error())
}

func (j *Job) answer(err error, interrupted bool) answer {
	if interrupted {
		j.findings = append(j.findings, "kuberepro was interrupted, so this is only what it had found by then.")
	} else if err != nil && j.draft.Unusable == nil {
		j.findings = append(j.findings, "kuberepro stopped early: "+shorten(err.Error()))
	}
	switch {
	case j.reproduced:
		return answer{summary: "kuberepro reproduced this from the text of the report."}
	case slices.ContainsFunc(j.cells, showsQuote):
		return j.quoteAnswer()
	case j.draft.Unusable != nil:
		return answer{summary: "kuberepro found nothing in the report that it can run.", asksReporter: true}
	case errors.Is(err, trust.ErrNoConsent) || slices.ContainsFunc(j.cells, needsConsent):
		return answer{summary: "kuberepro has not run this report, since a part of it needs the consent of whoever runs it. That says nothing about the bug."}
	case interrupted:
		return answer{summary: "kuberepro was interrupted before it had an answer. That says nothing about the report."}
	case err == nil && slices.ContainsFunc(j.cells, ranToTheEnd) && !slices.ContainsFunc(j.cells, needsRealNode):
		return answer{summary: "kuberepro ran the code in the report, and saw no fault that speaks for itself and no error that the report quotes. That does not mean that there is no bug.", asksReporter: true}
	}
	return answer{summary: "kuberepro could not get an answer, for the reason below. That says nothing about the report."}
}

func (j *Job) quoteAnswer() answer {
	var a answer
	var releases []string
	for _, cell := range j.cells {
		if showsQuote(cell) {
			releases = append(releases, versionsOf(cell))
			if a.message == "" {
				a.symptom, a.message, _ = draftResult(cell)
			}
		}
	}
	a.summary = "This message, which the report quotes, was seen on " + strings.Join(releases, "; ") +
		". kuberepro cannot tell whether it is a bug or a rightful refusal, so the outcome is inconclusive."
	if slices.ContainsFunc(j.cells, needsRealNode) {
		a.summary += " The simulated node may have caused it."
	}
	return a
}

func (j *Job) questions() (questions []string) {
	if !j.versions.isNamed() {
		questions = append(questions, fmt.Sprintf("Which version of %s do you run?", j.draft.Subjects[0]))
	}
	if len(j.draft.Gaps) > 0 {
		questions = append(questions, "Can you paste what was guessed or left out above?")
	}
	if !j.draft.HasQuote {
		questions = append(questions, "Does a command fail? If so, please paste it with its whole error.")
	}
	return append(questions, "Is any step given only in words? kuberepro reads only code, so please give it as a command or a manifest.")
}

// standIns lists what was not the real thing in any cell, since a later release's success is evidence too.
func (j *Job) standIns() (all []string) {
	for _, cell := range j.cells {
		for _, sentence := range slices.Concat(cell.NotRun, cell.StandIns, j.draft.Gaps) {
			if !slices.Contains(all, sentence) {
				all = append(all, sentence)
			}
		}
	}
	return all
}

// reply is Markdown in which the report's own text stays text, and its secrets are hidden.
func (j *Job) reply(a answer) string {
	cleaner := publish.ScenarioCleaner(j.draft.Files)
	plain := func(words string) string { return printable.Markdown(cleaner.Text(words)) }
	var text strings.Builder
	list := func(heading string, items []string) {
		if len(items) > 0 {
			text.WriteString("\n" + heading + "\n\n")
		}
		for _, item := range items {
			text.WriteString("- " + plain(item) + "\n")
		}
	}
	if a.message != "" {
		// An indented block of code can be read as it is, and nothing in it is markup.
		text.WriteString("    " + printable.Line(cleaner.Text(a.message)) + "\n\n")
	}
	text.WriteString(a.summary + "\n")
	if j.reproduced && j.bundled {
		text.WriteString("\nTo run it again: `kuberepro replay " + bundleFile + "`\n")
	}
	if a.symptom != "" {
		fmt.Fprintf(&text, "\nIf it is a bug, write `confirmed: [%s]` under `draft` in `scenario.yaml`, and use `kuberepro run`.\n", a.symptom)
	}
	if len(j.cells) > 0 {
		text.WriteString("\n| versions | outcome | what was seen |\n|---|---|---|\n")
	}
	for _, cell := range j.cells {
		fmt.Fprintf(&text, "| %s | %s | %s |\n", plain(versionsOf(cell)), plain(outcome.Describe(cell)), plain(reasonOf(cell)))
	}
	list("Also:", j.findings)
	if j.reproduced {
		list("These were simulated or guessed:", j.standIns())
	} else if a.asksReporter || a.symptom != "" {
		list("These parts were guessed, or could not be used:", j.draft.Gaps)
	}
	if a.asksReporter {
		list("Answers to these would help:", j.questions())
	}
	return text.String()
}
