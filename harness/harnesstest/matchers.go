package harnesstest

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
)

// HaveRecreationLoop matches a Cell in which an object is deleted and created again and again, as it is not in the control.
func HaveRecreationLoop() types.GomegaMatcher {
	return haveLoop(detail.RecreationLoop, 3, func(d *detail.Detail) int { return d.MostRecreations })
}

// HaveWriteLoop matches a Cell in which an object is written again and again to no effect, as it is not in the control.
func HaveWriteLoop() types.GomegaMatcher {
	return haveLoop(detail.WriteLoop, 8, func(d *detail.Detail) int { return d.MostNoopWrites })
}

// haveLoop matches a cell that has a finding of this rule, or a count well above its control's.
// The count covers what a finding leaves out: generated names, and a second loop in the same cell.
// Where it cannot tell, it gives an error, which fails the assertion even if that is negated.
func haveLoop(rule string, least int, count func(*detail.Detail) int) types.GomegaMatcher {
	return gcustom.MakeMatcher(func(cell Cell) (bool, error) {
		explained, err := detail.Read(cell.Dir)
		switch {
		case err != nil:
			return false, err
		case explained == nil || !cell.HasVerdict():
			return false, fmt.Errorf("%s has no verdict or no evidence, so it says nothing of a %s", cell.ID, rule)
		case cell.Backend == "existing":
			return false, fmt.Errorf("a %s is found in the audit log, which an existing cluster does not give", rule)
		}
		control, err := controlOf(cell)
		if err != nil {
			return false, err
		}
		usual := count(control)
		return count(explained) >= least+usual*3/2 || slices.ContainsFunc(explained.Findings, func(f detail.Finding) bool { return f.Rule == rule }), nil
	}).WithTemplate("Expected {{.Actual.ID}} {{.To}} have a {{.Data}}. It is {{.Actual.Outcome}}: {{.Actual.Reason}}", rule)
}

// controlOf returns the detail of a cell's control, or an empty one if it has no control.
func controlOf(cell Cell) (*detail.Detail, error) {
	if cell.Control == "" {
		return &detail.Detail{}, nil
	}
	control, err := detail.Read(filepath.Join(cell.Dir, "..", cell.Control))
	if err == nil && control == nil {
		err = fmt.Errorf("the control of %s has left no evidence, so there is nothing to compare it with", cell.ID)
	}
	return control, err
}
