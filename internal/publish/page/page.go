// Package page writes index.html: one file that shows a run and needs no network.
package page

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"html/template"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/publish/history"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	// FileName is the page in a folder of results.
	FileName = "index.html"
	// detailBudget keeps the page of a large run quick to open.
	detailBudget = 12 << 20
)

//go:embed assets
var assets embed.FS

// Page is what the page shows.
type Page struct {
	// Results have been redacted. What is in the folders of cells has not.
	Results reports.Results
	// CellDir returns the folder of a cell, which need not exist, or "" for a missing cell.
	CellDir func(id string) string
	Cleaner Cleaner
	// Past maps the ID of a cell to its earlier nights, oldest first.
	Past map[string][]Night
	// Trimmed has a sentence for each way in which the logs in those folders have been cut.
	Trimmed []string
}

// Cleaner redacts what comes from a cell's folder.
type Cleaner interface {
	// Detail returns nil for a cell that has none.
	Detail(dir string) (*detail.Detail, error)
	Log(dir, name, text string) string
}

// Night is one cell in one earlier run.
type Night struct {
	Date    string `json:"date"`
	Summary string `json:"summary"`
}

type entry struct {
	reports.Cell
	Label string `json:"label"`
	// Rate is set on the first of several attempts.
	Rate  string  `json:"rate,omitempty"`
	Rerun string  `json:"rerun"`
	Past  []Night `json:"past,omitempty"`
	// Evidence is written apart from the rest, so that the browser parses it only when the cell is opened.
	Evidence *evidence `json:"-"`
}

type evidence struct {
	*detail.Detail
	// Texts maps the name of a log to as much of it as the page holds, where that is more than its tail.
	Texts map[string]logText `json:"texts,omitempty"`
}

type run struct {
	Answers []reports.Answer `json:"answers"`
	Cells   []entry          `json:"cells"`
	Trimmed []string         `json:"trimmed,omitempty"`
}

// Write replaces the page in a folder.
func (p Page) Write(dir string) error {
	entries := p.entries()
	wanted := byUrgency(entries)
	if err := p.addDetails(wanted); err != nil {
		return err
	}
	if err := p.addLogs(wanted); err != nil {
		return err
	}
	layout, err := template.ParseFS(assets, "assets/page.html")
	if err != nil {
		return err
	}
	// Older results have the title only in the detail.
	p.Results.Cells = nil
	for _, e := range entries {
		if e.Evidence != nil {
			e.Title = cmp.Or(e.Title, e.Evidence.Title)
		}
		p.Results.Cells = append(p.Results.Cells, e.Cell)
	}
	script := joined("dom.js", "address.js", "matrix.js", "findings.js", "timeline.js", "logs.js", "cell.js", "main.js")
	var html bytes.Buffer
	err = layout.Execute(&html, struct {
		Style   template.CSS
		Script  template.JS
		Results reports.Results
		Run     run
	}{template.CSS(joined("page.css")), template.JS(script), p.Results, run{p.Results.Answers(), entries, p.Trimmed}})
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, FileName), html.Bytes())
}

func joined(names ...string) (text string) {
	for _, name := range names {
		content, _ := assets.ReadFile("assets/" + name) // The page's test fails without it.
		text += string(content)
	}
	return text
}

func (p Page) entries() []entry {
	entries := make([]entry, len(p.Results.Cells))
	repeated := history.ByCell([]history.Run{history.Of(p.Results)})
	// A control cannot run alone, so its command is that of the first variant that it serves.
	served := map[string]reports.Cell{}
	for _, cell := range slices.Backward(p.Results.Cells) {
		served[cell.Control] = cell
	}
	for i, cell := range p.Results.Cells {
		entries[i] = entry{Cell: cell, Label: cell.Label(), Rerun: Rerun(cell, p.CellDir(cell.ID)), Past: p.Past[cell.ID]}
		if variant, has := served[cell.ID]; has {
			entries[i].Rerun = Rerun(variant, p.CellDir(variant.ID))
		}
		if tally := repeated[history.Place(cell).Key()]; cell.Attempt == 1 && tally != nil && tally[0].Reproduced+tally[0].Absent > 1 {
			entries[i].Rate = tally[0].String()
		}
	}
	return entries
}

// byUrgency sorts the cells by Urgency, and puts each control after the first cell that it serves.
func byUrgency(entries []entry) (wanted []*entry) {
	byID := map[string]*entry{}
	for i := range entries {
		byID[entries[i].ID] = &entries[i]
	}
	for _, e := range slices.SortedStableFunc(slices.Values(entries), func(a, b entry) int { return Urgency(b.Cell) - Urgency(a.Cell) }) {
		for _, id := range []string{e.ID, e.Control} {
			if byID[id] != nil {
				wanted = append(wanted, byID[id])
				delete(byID, id)
			}
		}
	}
	return wanted
}

// addDetails reads the cells' details, in order, until detailBudget is used up.
func (p Page) addDetails(wanted []*entry) error {
	room := detailBudget
	for _, e := range wanted {
		if room <= 0 {
			break
		}
		found, err := p.Cleaner.Detail(p.CellDir(e.ID))
		if err != nil {
			return err
		} else if found == nil {
			continue
		}
		e.Evidence = &evidence{found, map[string]logText{}}
		encoded, _ := json.Marshal(found) // It was decoded from JSON.
		room -= len(encoded)
	}
	return nil
}

// Urgency is higher for a cell that a reader is more likely to look for.
func Urgency(cell reports.Cell) int {
	switch {
	case cell.Status == reports.Fail:
		return 4
	case cell.Outcome == reports.Reproduced:
		return 3
	case cell.Outcome == reports.Inconclusive || cell.Outcome == reports.Error:
		return 2
	case cell.HasVerdict() || cell.Outcome == reports.Passed:
		return 1
	}
	return 0
}
