package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

func (b *Builder) buildInstall() {
	b.made.Install = map[string]Install{}
	for _, entry := range slices.Concat(b.format.Install, b.of.format.Install) {
		axis, format := entry.Key.Value, entry.Value
		if !b.among("program", entry.Key, b.AxesOf(program.Operator), "it must be under needs and have a chart") {
			return
		}
		// Nothing here takes placeholders: a variant and its control must install the same things.
		install := b.made.Install[axis]
		if !format.Values.IsZero() {
			values, isMapping := b.value(b.file(), &format.Values, nil).(map[string]any)
			if !isMapping {
				b.failf(b.atLine(format.Values.Line), "values must be a mapping of Helm values")
			}
			install.Values = append(install.Values, values)
		}
		for _, name := range format.Patches {
			install.Patches = append(install.Patches, b.installPatch(name))
		}
		for _, name := range format.AddOns {
			if b.Programs[axis].AddOns == nil {
				b.failf(b.at(name), "%s has no add-ons; move this to the operator that has them", axis)
			} else {
				b.failAt(b.at(name), b.Programs[axis].AddOns.CheckAddOn(name.Value))
			}
			install.AddOns = append(install.AddOns, name.Value)
		}
		for _, variable := range format.Env {
			install.Env = append(install.Env, Variable{variable.Key.Value, b.fill(b.at(variable.Value), variable.Value.Value, nil)})
		}
		install.MayCrashWith = cmp.Or(b.ErrorPattern("mayCrashWith", format.MayCrashWith), install.MayCrashWith)
		if install.MayCrashWith != nil {
			b.made.Scope.MayCrash = append(b.made.Scope.MayCrash, axis)
		}
		b.made.Install[axis] = install
	}
}

// ErrorPattern reads a regular expression for one specific error. It is nil if the field was left out.
func (b *Builder) ErrorPattern(name string, field text) *regexp.Regexp {
	if field.Line == 0 {
		return nil
	}
	compiled, err := regexp.Compile(field.Value)
	if err == nil && compiled.MatchString("") {
		err = fmt.Errorf("%q matches every error", field.Value)
	}
	if err != nil {
		b.failf(b.at(field), "%s must be a regular expression for one specific error: %w", name, err)
	}
	return compiled
}

func (b *Builder) installPatch(name text) InstallPatch {
	file, content, err := b.folder.find(b.at(name), b.subfolder, name.Value)
	b.fail(err)
	format, err := yamlfile.Decode[installPatchFormat](file, content, "InstallPatch")
	if !b.fail(err) && strings.TrimSpace(format.StandIn.Value) == "" {
		b.failf(yamlfile.Place{File: file}, "standIn is missing; say what the patch changes, for the results to repeat")
	}
	return InstallPatch{StandIn: format.StandIn.Value, Patch: b.patch(yamlfile.Place{File: file, Line: format.Patch.Kind.Line}, format.Patch, nil)}
}
