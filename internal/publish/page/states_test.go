package page

import (
	"testing"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/reports"
)

// statesPage has what a healthy run lacks: cells with no verdict, repeats, history and a command.
func statesPage(t *testing.T) Page {
	var cells []reports.Cell
	add := func(id, release string, outcome reports.Outcome, reason string) *reports.Cell {
		cell := reports.Cell{
			ID: id, Scenario: "stall", Variant: "default", Backend: "embedded", Attempt: 1, Control: "calm", Outcome: outcome, Reason: reason,
			Versions: map[string]string{"widget": release}, Known: []string{"reproduced on widget <1.1.0", "absent on widget >=1.1.0"},
		}
		cell.Expect("")
		cells = append(cells, cell)
		return &cells[len(cells)-1]
	}
	add("first", "1.0.0", reports.Reproduced, "it stalls").NotRun = []string{"Nothing answers at a load balancer's address."}
	add("second", "1.0.0", reports.Absent, "it runs").Attempt = 2
	add("third", "1.0.0", reports.Inconclusive, "too slow").Attempt = 3
	add("unsure", "1.1.0", reports.Inconclusive, "neither condition became true\nsize(objects('Pod')) is 0\nthe output is \"a  b\"")
	add("crashed", "1.2.0", reports.Error, "widget died\npanic: nil map at main.keep (main.go:12)")
	add("lacking", "1.3.0", reports.Unavailable, "no source has widget 1.3.0")
	add("too-old", "0.9.0", reports.Skipped, "it needs widget >=1.0")
	control := add("calm", "1.0.0", reports.Absent, "it runs")
	control.Variant, control.Control, control.Known = reports.ControlVariant, "", nil
	command := add("suite", "1.0.0", reports.Passed, "the command passed")
	command.Scenario, command.Variant, command.Title, command.Known = "exec", "command", "go test ./...", nil
	p := pageOf(t, cells, func(id string) *detail.Detail {
		const line = `{"@level":"error","@message":"Error: Unsupported argument","@timestamp":"2026-01-02T03:04:05Z","diagnostic":{"detail":"It is not expected here."}}`
		service, other := laneOf("services/db", 1), laneOf("configmaps/db", 1)
		service.Examined = true
		if id == "calm" {
			service.Counts = append(service.Counts, detail.Count{What: "change", Times: 1})
			other.Counts = service.Counts
		}
		return &detail.Detail{
			Objects: 2, Lanes: []detail.Lane{service, other}, Findings: []detail.Finding{{Rule: "crash", Sentence: "widget crashed: panic: boom"}},
			Logs: []detail.Log{{Name: "terraform.log", Tail: line + "\n{\"@message\": cut", Lines: 2}},
		}
	})
	p.Past = map[string][]Night{"first": {{"2026-01-01", "absent"}, {"2026-01-02", "reproduced 1 of 2 times"}, {"2026-01-03", "reproduced"}}}
	return p
}

func stateTests() map[string]func(reader) {
	withoutVerdict := func(id, badge, reason string) func(reader) {
		return func(r reader) {
			r.open("#?outcome=" + badge)
			r.says("#legend li", badge)
			r.MustElement(`a[data-cell="` + id + `"]`).MustClick()
			r.says(".verdict .badge", badge)
			r.expect(`text(".facts dt").startsWith("Why no verdict") && all(".facts dd")[0].innerText.replace(/\n+/g, "\n") === given[0]`, reason)
			r.expect(`!/undefined|NaN|null|agrees/.test(text("#cell"))`)
		}
	}
	return map[string]func(reader){
		"shows each part of an inconclusive condition": withoutVerdict("unsure", "inconclusive", "neither condition became true\nsize(objects('Pod')) is 0\nthe output is \"a  b\""),
		"quotes the crash of an error":                 withoutVerdict("crashed", "error", "widget died\npanic: nil map at main.keep (main.go:12)"),
		"says why a cell is unavailable":               withoutVerdict("lacking", "unavailable", "no source has widget 1.3.0"),
		"says why a cell is skipped":                   withoutVerdict("too-old", "skipped", "It needs widget >=1.0"),
		"counts repeats, and lists their version once": func(r reader) {
			r.open("")
			r.says(".grid td", "reproduced 1 of 2")
			r.says(".answer div", "Has the bug widget 1.0.0 |")
			r.says(".answer div", "No verdict on widget 1.1.0, 1.2.0, 1.3.0 |")
			r.open("#second")
			r.says(".verdict", "attempt 2")
		},
		"shows history": func(r reader) {
			r.open("")
			r.says(".grid td", "○◐●")
			r.open("#first")
			r.says(`[aria-label="Earlier runs"] tr`, "2026-01-01 absent | 2026-01-02 reproduced 1 of 2 times")
		},
		"shows a command that passed": func(r reader) {
			r.open("#suite")
			r.says(".verdict .badge", "passed")
			r.says("#rerun", "kuberepro exec --with=widget=1.0.0 --backend=embedded -- go test ./...")
		},
		"says what is known, and what was simulated": func(r reader) {
			r.open("")
			r.says(".answer div", "Known before this run The bug is reproduced on widget <1.1.0; absent on widget >=1.1.0.")
			r.open("#first")
			r.says(".facts div", "It stalls | Not the real thing Nothing answers at a load balancer's address. | The crash widget crashed: panic: boom | What is known The bug is")
		},
		"marks an object that a condition reads and only the control changed": func(r reader) {
			r.open("#first")
			r.expect(`text(".differs th") === "services/db differs"`)
		},
		"makes Terraform's log readable": func(r reader) {
			r.open("#first")
			r.says(".line", `2026-01-02T03:04:05Z Error: Unsupported argument It is not expected here. | {"@message": cut`)
		},
	}
}
