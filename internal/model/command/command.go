// Package command decides which kubectl and helm commands a scenario may run. It needs no cluster, and does no input or output.
//
// Everything is an allow-list. What runs is written anew from what was understood, so the tool cannot read a word in another way.
package command

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Line is a command that is allowed.
type Line struct {
	Tool string
	// Subcommand is its full name, such as "create secret generic".
	Subcommand string
	// Operands are the words after it that are no flags.
	Operands []string
	Flags    []Flag
	// Paths are the files and folders that it reads, from the working folder.
	Paths []Path
	// ReadsStdin is set when it names - as a file.
	ReadsStdin bool
	// OnlyReads is set when it changes nothing in the cluster.
	OnlyReads bool

	// trailing is the command of a container, after --.
	trailing []string
}

// Flag is a flag by its long name. Bare is set for a switch that was given no value.
type Flag struct {
	Name, Value string
	Bare        bool
}

// Args is what is run: the subcommand, its operands, and then each flag as one word.
func (l Line) Args() []string {
	args := append(strings.Fields(l.Subcommand), l.Operands...)
	for _, flag := range l.Flags {
		if flag.Bare {
			args = append(args, "--"+flag.Name)
		} else {
			args = append(args, "--"+flag.Name+"="+flag.Value)
		}
	}
	if l.trailing != nil {
		args = slices.Concat(args, []string{"--"}, l.trailing)
	}
	return args
}

// Value is the last that was given to a flag, or "".
func (l Line) Value(name string) (value string) {
	for _, flag := range l.Flags {
		if flag.Name == name {
			value = flag.Value
		}
	}
	return value
}

// IsOn reports whether a switch was given, and not turned off.
func (l Line) IsOn(name string) (on bool) {
	for _, flag := range l.Flags {
		if flag.Name == name {
			given, _ := strconv.ParseBool(flag.Value) // The tool refuses any other value.
			on = flag.Bare || given
		}
	}
	return on
}

// Parse reads the arguments of kubectl or helm, without the tool's own name.
func Parse(tool string, args []string) (Line, error) {
	if tool != program.Kubectl && tool != program.Helm {
		return Line{}, fmt.Errorf("%s is not allowed; a scenario runs only kubectl and helm", tool)
	}
	if slices.ContainsFunc(args, func(word string) bool { return strings.ContainsRune(word, 0) }) {
		return Line{}, errors.New("an argument holds a NUL character; remove it")
	}
	p := &parser{Line: Line{Tool: tool}, grammar: grammarOf(tool)}
	var err error
	p.rest, err = p.findSubcommand(args)
	for err == nil && len(p.rest) > 0 {
		err = p.readWord(p.next())
	}
	if err == nil {
		err = p.checkOperands()
	}
	return p.Line, err
}

type parser struct {
	Line
	grammar
	subcommand
	rest []string
}

func (p *parser) next() string {
	word := p.rest[0]
	p.rest = p.rest[1:]
	return word
}

// findSubcommand sets the subcommand, and returns the other words. Only global flags may come before the subcommand, or between its words.
func (p *parser) findSubcommand(args []string) (others []string, _ error) {
	for p.rest = args; len(p.rest) > 0 && p.hasLonger(p.Subcommand); {
		word := p.rest[0]
		if length := p.global.lengthOf(p.rest); length > 0 {
			others = append(others, p.rest[:length]...)
			p.rest = p.rest[length:]
			continue
		}
		longer := strings.TrimSpace(p.Subcommand + " " + word)
		longer = cmp.Or(p.aliases[longer], longer)
		if !strings.ContainsFunc(word, unicode.IsSpace) && word != "" && (p.has(longer) || p.hasLonger(longer)) {
			p.Subcommand = longer
			p.next()
			continue
		}
		if p.has(p.Subcommand) {
			break
		}
		if strings.HasPrefix(word, "-") {
			return nil, fmt.Errorf("%s is not allowed before the subcommand of %s; move it behind that, or remove it", word, p.Tool)
		}
		return nil, p.refuseSubcommand(longer)
	}
	if !p.has(p.Subcommand) {
		return nil, p.refuseSubcommand(p.Subcommand)
	}
	p.subcommand = p.subcommands[p.Subcommand]
	return append(others, p.rest...), nil
}

func (p *parser) refuseSubcommand(name string) error {
	if name == "" {
		return fmt.Errorf("%s needs a subcommand", p.Tool)
	}
	if why := p.reasons[name]; why != "" {
		return fmt.Errorf("%s %s is not allowed, because it %s", p.Tool, name, why)
	}
	return fmt.Errorf("%s %s is not allowed: %w", p.Tool, name, suggest.Unknown("subcommand", name, slices.Collect(maps.Keys(p.subcommands))))
}

func (p *parser) readWord(word string) error {
	switch {
	case word == "--" && p.trails:
		p.trailing = append([]string{}, p.rest...)
		p.rest = nil
	case word == "--" || word == "-":
		return fmt.Errorf("%s %s takes no %s of its own; remove it", p.Tool, p.Subcommand, word)
	case strings.HasPrefix(word, "--"):
		name, value, hasValue := strings.Cut(word[2:], "=")
		return p.readFlag("--"+name, value, hasValue)
	case strings.HasPrefix(word, "-"):
		return p.readShorts(word[1:])
	default:
		p.Operands = append(p.Operands, word)
	}
	return nil
}

// readShorts reads -Rf web.yaml, -Rfweb.yaml and -f=web.yaml, as pflag does.
func (p *parser) readShorts(letters string) error {
	for letters != "" {
		written, rest := "-"+letters[:1], letters[1:]
		value, hasValue := strings.CutPrefix(rest, "=")
		if option, _ := p.option(written); hasValue || !option.isSwitch {
			return p.readFlag(written, value, rest != "")
		}
		if err := p.readFlag(written, "", false); err != nil {
			return err
		}
		letters = rest
	}
	return nil
}

func (p *parser) option(written string) (option, bool) {
	if own, has := p.options[written]; has {
		return own, true
	}
	shared, has := p.global[written]
	return shared, has
}

func (p *parser) readFlag(written, value string, hasValue bool) error {
	option, allowed := p.option(written)
	if !allowed {
		return p.refuseFlag(written)
	}
	if !hasValue && !option.isSwitch {
		if len(p.rest) == 0 {
			return fmt.Errorf("%s needs a value", written)
		}
		value, hasValue = p.next(), true
	}
	p.Flags = append(p.Flags, Flag{Name: option.name, Value: value, Bare: !hasValue})
	if option.check == nil {
		return nil
	}
	if err := option.check(&p.Line, value); err != nil {
		return fmt.Errorf("%s: %w", written, err)
	}
	return nil
}

func (p *parser) refuseFlag(written string) error {
	if why := p.reasons[written]; why != "" {
		return fmt.Errorf("%s is not allowed, because it %s; remove it", written, why)
	}
	var names []string
	for _, option := range slices.AppendSeq(slices.Collect(maps.Values(p.options)), maps.Values(p.global)) {
		names = append(names, "--"+option.name)
	}
	return fmt.Errorf("%s is not allowed with %s %s: %w", written, p.Tool, p.Subcommand, suggest.Unknown("flag", written, names))
}

func (p *parser) checkOperands() error {
	p.OnlyReads = p.reads
	// To the tool, an operand here would be a subcommand.
	if p.hasLonger(p.Subcommand) && len(p.Operands) > 0 {
		return p.refuseSubcommand(p.Subcommand + " " + p.Operands[0])
	}
	if p.operands == nil {
		return nil
	}
	return p.operands(&p.Line)
}
