// Package rehearse takes one cluster through several upgrades, and reports what each does to the user's objects.
package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
)

// Rehearsal is a path of upgrades, and the objects to take along it.
type Rehearsal struct {
	// Inputs are files and folders of manifests, or one scenario.
	Inputs []string
	// To holds the upgrades in turn, each as "AXIS=VERSION".
	To []string
	// Definitions are files that define further operators to install.
	Definitions []string
	// Report says what each upgrade did, once the cell has run. It is redacted.
	Report string

	script *scenario.Script
	hops   []hop
}

// hop is one upgrade.
type hop struct{ axis, from, to string }

func (h hop) String() string { return h.axis + " " + h.from + " to " + h.to }

// Plan returns a plan of one cell, which starts on the selection's versions and has the programs for every hop.
func (r *Rehearsal) Plan(ctx context.Context, selection plan.Selection) (*plan.Plan, error) {
	if !slices.Contains([]string{"", plan.Auto, "embedded"}, selection.Backend) {
		return nil, errors.New("only the embedded backend can upgrade Kubernetes; drop --backend")
	}
	selection.Backend, selection.Profile = "embedded", cmp.Or(selection.Profile, profile.Packages)
	p, err := r.planStart(ctx, selection)
	if err != nil {
		return nil, err
	}
	if _, err := p.OnlyCell(); err != nil {
		return nil, err
	}
	cell := p.Cells[len(p.Cells)-1]
	switch {
	case cell.Skip != "":
		return nil, errors.New("the versions to start on cannot run, since " + cell.Skip)
	case len(cell.Script.Earlier) > 0:
		return nil, fmt.Errorf("%s has an upgrade of its own; run it, or remove that step", cell.Scenario)
	}
	p.Cells, r.script = []*plan.Cell{cell}, cell.Script
	cell.Control, cell.ControlCell, cell.Expected, cell.RealNode, cell.Assumptions = "", nil, "", "", nil
	releases := cell.Releases()
	var path []string
	for _, value := range r.To {
		if err := r.addHop(ctx, p, value, releases); err != nil {
			return nil, fmt.Errorf("--to %s: %w", value, err)
		}
	}
	for _, h := range r.hops {
		// As in a scenario with an upgrade, the cell is filed under the versions that it ends on.
		path, cell.Versions[h.axis] = append(path, h.String()), h.to
	}
	if path == nil {
		return nil, errors.New("name each upgrade in turn, such as --to kubernetes=1.33.4 --to kubernetes=1.34.3; `kuberepro affects --to` finds them")
	}
	cell.Title = "A rehearsal of " + strings.Join(path, ", ")
	return p, nil
}

// planStart plans the scenario that the inputs name, or a cluster to which their manifests are applied.
func (r *Rehearsal) planStart(ctx context.Context, selection plan.Selection) (*plan.Plan, error) {
	// capture writes its scenario to a subfolder.
	for _, dir := range []string{r.Inputs[0], filepath.Join(r.Inputs[0], "scenario")} {
		if !library.HoldsScenario(dir) {
			continue
		}
		if len(r.Inputs) > 1 || r.Definitions != nil {
			return nil, fmt.Errorf("%s is a scenario, which has its own manifests and programs; name nothing beside it", dir)
		}
		selection.Scenarios = []string{dir + "/"}
		return plan.New(ctx, selection)
	}
	files, err := manifestFiles(r.Inputs)
	if err != nil {
		return nil, err
	}
	return plan.Bare(ctx, selection, "rehearsal", "A rehearsal", r.Definitions, files...)
}

// manifestFiles lists the files in some inputs. Those with a Namespace or a CRD come first, since others may need it.
func manifestFiles(inputs []string) ([]string, error) {
	var first, rest []string
	for _, input := range inputs {
		before := len(first) + len(rest)
		err := filepath.WalkDir(input, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || path != input && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
				return err
			}
			content, unreadable := os.ReadFile(path)
			manifests, err := scenario.ReadManifests(path, content, nil)
			if slices.ContainsFunc(manifests, func(m scenario.Manifest) bool {
				return m.Object.GetKind() == "Namespace" || m.Object.GetKind() == "CustomResourceDefinition"
			}) {
				first = append(first, path)
			} else if len(manifests) > 0 {
				rest = append(rest, path)
			}
			return cmp.Or(unreadable, err)
		})
		if errors.Is(err, fs.ErrNotExist) || err == nil && len(first)+len(rest) == before {
			err = fmt.Errorf("%s holds no manifest; name files or folders of manifests, or the folder of a scenario", input)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(first, rest...), nil
}

// addHop checks one value of --to against the releases before it, and updates those.
func (r *Rehearsal) addHop(ctx context.Context, p *plan.Plan, value string, releases scenario.Versions) error {
	axis, text, _ := strings.Cut(value, "=")
	from, runs := releases[axis]
	programs := r.script.Programs
	switch {
	case axis != program.Kubernetes && !programs.Plays(axis, program.Operator):
		return errors.New("write AXIS=VERSION, for kubernetes or an operator")
	case !runs && len(p.Selection.Scenarios) > 0:
		p.Notes = append(p.Notes, "The scenario does not install "+axis+", so its upgrade to "+text+" is left out.")
		return nil
	case !runs:
		return fmt.Errorf("give the version to start on, with --with %s=VERSION", axis)
	}
	to, err := p.AddUpgrade(ctx, p.Cells[0], axis, text)
	if err != nil {
		return err
	}
	if releases[axis] = to; axis == program.Kubernetes && (to.Minor() < from.Minor() || to.Minor() > from.Minor()+1) {
		return fmt.Errorf("the API server moves up by one minor release at a time, and it is on %s; give a --to for each", from)
	}
	if why := programs.Unsupported(releases); why != "" && !p.Selection.Unsupported {
		return errors.New(why + "; take the path that `kuberepro affects --to` gives, or add --unsupported")
	}
	r.hops = append(r.hops, hop{axis, from.String(), to.String()})
	return nil
}
