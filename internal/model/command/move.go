package command

import (
	"path"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

// Under returns the command for files that have been moved into a folder.
func (l Line) Under(dir string) Line {
	moved := l
	moved.Operands, moved.Flags, moved.Paths = slices.Clone(l.Operands), slices.Clone(l.Flags), nil
	for _, named := range l.Paths {
		moved.Paths = append(moved.Paths, Path{path.Join(dir, named.Name), named.Use})
	}
	rules := grammarOf(l.Tool).subcommands[l.Subcommand]
	for i, flag := range l.Flags {
		var probe Line
		if check := rules.options["--"+flag.Name].check; check == nil || check(&probe, flag.Value) != nil || probe.Paths == nil {
			continue
		}
		items := strings.Split(flag.Value, ",")
		for j, item := range items {
			if start := strings.Index(item, "=") + 1; item != "-" {
				items[j] = item[:start] + path.Join(dir, item[start:])
			}
		}
		moved.Flags[i].Value = strings.Join(items, ",")
	}
	probe := Line{Operands: l.Operands}
	if rules.operands != nil && rules.operands(&probe) == nil {
		// The operands that are paths come last. With none, the tool would read the working folder.
		moved.Operands = moved.Operands[:max(0, len(l.Operands)-len(probe.Paths))]
		for _, named := range probe.Paths {
			moved.Operands = append(moved.Operands, "./"+path.Join(dir, named.Name))
		}
	}
	return moved
}

func grammarOf(tool string) grammar {
	if tool == program.Helm {
		return helm()
	}
	return kubectl()
}
