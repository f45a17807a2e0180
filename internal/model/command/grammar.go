package command

import "strings"

// grammar is all that is allowed of one tool.
type grammar struct {
	global      options
	subcommands map[string]subcommand
	aliases     map[string]string
	// reasons explain why a subcommand or a flag that people often use is refused. They are only for messages.
	reasons map[string]string
}

type subcommand struct {
	options options
	// reads is set if it changes nothing in the cluster, and trails if a container's command may follow --.
	reads, trails bool
	// operands, if set, checks them.
	operands func(*Line) error
}

func (g grammar) has(name string) bool {
	_, has := g.subcommands[name]
	return has
}

// hasLonger reports whether a name is the start of another.
func (g grammar) hasLonger(name string) bool {
	for other := range g.subcommands {
		if name == "" || strings.HasPrefix(other, name+" ") {
			return true
		}
	}
	return false
}

// options maps -f and --filename alike to a flag.
type options map[string]option

type option struct {
	name string
	// isSwitch is set if it takes a value only after =.
	isSwitch bool
	check    valueCheck
}

// valueCheck refuses a value, or adds the paths in it to the line.
type valueCheck func(line *Line, value string) error

// optionsOf reads lists such as "force f,filename= o,output=", where = marks a flag that takes a value.
func optionsOf(checks map[string]valueCheck, lists ...string) options {
	all := options{}
	for entry := range strings.FieldsSeq(strings.Join(lists, " ")) {
		name, takesValue := strings.CutSuffix(entry, "=")
		letter, long, hasLetter := strings.Cut(name, ",")
		if hasLetter {
			name = long
		}
		all["--"+name] = option{name: name, isSwitch: !takesValue, check: checks[name]}
		if hasLetter {
			all["-"+letter] = all["--"+name]
		}
	}
	return all
}

// lengthOf is the number of words of the flag that comes first, or 0 if that is none of these.
func (o options) lengthOf(words []string) int {
	name, _, joined := strings.Cut(words[0], "=")
	if len(name) > 2 && !strings.HasPrefix(name, "--") {
		name, joined = name[:2], true
	}
	option, has := o[name]
	switch {
	case !has:
		return 0
	case joined || option.isSwitch:
		return 1
	}
	return min(2, len(words))
}

// because gives each of some subcommands or flags, which are separated by commas, a reason.
func because(namesByReason map[string]string) map[string]string {
	reasons := map[string]string{}
	for reason, names := range namesByReason {
		for name := range strings.SplitSeq(names, ", ") {
			reasons[name] = reason
		}
	}
	return reasons
}
