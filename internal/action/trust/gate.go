// Package trust lists what in someone else's scenario could act outside its cell, and asks for consent.
package trust

import (
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/outside"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// ErrNoConsent marks what did not run for want of consent.
var ErrNoConsent = outside.ErrNoConsent

// Gate asks about each risk once. The zero value shows nothing, and refuses every risk.
type Gate struct {
	// Yes consents beforehand, as --yes does.
	Yes bool
	// Show is given each list of risks.
	Show func(list string)
	// Ask puts the question. It is nil where there is no terminal.
	Ask func() bool
	// Own names the programs whose definitions the user has given, which need no consent.
	Own []string

	answers map[string]bool
	agreed  bool
}

// Programs asks about the programs that a scenario defines. Call it before planning, which contacts the sites that they name.
// Its error wraps ErrNoConsent.
func (g *Gate) Programs(s *scenario.Scenario) error {
	own := definedPrograms(s, g.Own)
	if len(own) == 0 || isBuiltIn(s) {
		return nil
	}
	// The rest goes into the same question.
	risks := slices.Clone(own)
	for _, expansion := range s.Expansions {
		risks = append(risks, Check(expansion.Script, Setting{})...)
	}
	g.ask(risks)
	return g.refusal(own)
}

// Admit asks about the risks of a plan, and marks each cell with a refused one as skipped.
// Without consent it confines the plan.
func (g *Gate) Admit(p *plan.Plan) {
	risks, foreign := map[*plan.Cell][]string{}, false
	var all, onKind []string
	for _, cell := range p.Cells {
		if cell.Skip != "" || isBuiltIn(cell.Source) {
			continue
		}
		foreign = true
		setting := Setting{Containers: p.Backend.Info().RunsContainers, Existing: p.Existing(), NoSandbox: sandbox.Forbidden() != nil, Releases: cell.Releases()}
		risks[cell] = append(definedPrograms(cell.Source, g.Own), Check(cell.Script, setting)...)
		all = append(all, risks[cell]...)
		if p.Kind != nil {
			setting.Containers = true
			onKind = append(onKind, Check(cell.Script, setting)...)
		}
	}
	// Consent also lets a cell move to kind. That alone is no reason to ask, since a confined cell stays where it is.
	if all != nil || g.Yes {
		for _, risk := range onKind {
			if !slices.Contains(all, risk) {
				all = append(all, risk+" (if the cell needs a real node)")
			}
		}
	}
	g.ask(all)
	for _, cell := range p.Cells {
		if err := g.refusal(risks[cell]); err != nil {
			cell.Skip = err.Error()
		}
	}
	p.Confined = foreign && !g.Yes && !g.agreed
}

func (g *Gate) ask(risks []string) {
	if g.answers == nil {
		g.answers = map[string]bool{}
	}
	var fresh []string
	for _, risk := range risks {
		if _, asked := g.answers[risk]; !asked {
			g.answers[risk] = false
			fresh = append(fresh, risk)
		}
	}
	if fresh == nil {
		return
	}
	if g.Show != nil {
		g.Show("This comes from someone else, and with consent it runs as your own scenario would. These parts could act outside the cell:\n  " + strings.Join(fresh, "\n  ") + "\n")
	}
	if g.Yes || g.Ask != nil && g.Ask() {
		g.agreed = true
		for _, risk := range fresh {
			g.answers[risk] = true
		}
	}
}

// refusal names the first risk that has no consent.
func (g *Gate) refusal(risks []string) error {
	if at := slices.IndexFunc(risks, func(risk string) bool { return !g.answers[risk] }); at >= 0 {
		return outside.Refusal(risks[at])
	}
	return nil
}

func isBuiltIn(s *scenario.Scenario) bool {
	if !slices.Contains(library.Names(), s.Name) {
		return false
	}
	builtIn, err := library.BuiltIn(s.Name)
	return err == nil && builtIn.Digest == s.Digest
}
