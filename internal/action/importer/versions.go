package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// lookBack is how many bytes before a number may name its program.
const lookBack = 100

var (
	versionNumber = regexp.MustCompile(`\bv?(\d+\.\d+(?:\.\d+)?)(?:-(alpha|beta|rc)\.?(\d+))?`)
	featureGate   = regexp.MustCompile(`([A-Z][A-Za-z0-9]*)"?(?:=|: +)(true|false)\b`)

	// fillers may stand between the name of a program and its version, in a sentence, a form or the program's own output.
	fillers = []string{"v", "version", "versions", "is", "info", "buildinfo", "major", "minor", "gitversion", "operator", "source", "details", "console", "text"}
	// programNames maps the one or two words before a version to its axis. Every axis also goes by its own name.
	programNames = map[string]string{
		"k8s": program.Kubernetes, "eks": program.Kubernetes, "gke": program.Kubernetes, "aks": program.Kubernetes, "k3s": program.Kubernetes,
		"server": program.Kubernetes, "kindest-node": program.Kubernetes, "client": program.Kubectl,
		"kubernetes-provider": "provider-kubernetes", "hashicorp-kubernetes": "provider-kubernetes", "helm-provider": "provider-helm", "hashicorp-helm": "provider-helm",
		"provider": "provider", "kb": "kubeblocks", "istiod": mesh, "control-plane": mesh, "prometheus": "prometheus-operator",
	}
)

// axisBefore returns the program that some words end with, and whether they say "version" too.
func axisBefore(text string) (axis string, labelled bool) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !isWordRune(r) })
	for len(words) > 0 {
		last := words[len(words)-1]
		if !slices.Contains(fillers, last) && strings.Trim(last, "0123456789") != "" {
			break
		}
		labelled, words = labelled || last == "version", words[:len(words)-1]
	}
	for count := min(2, len(words)); count > 0; count-- {
		name := strings.Join(words[len(words)-count:], "-")
		if program.BuiltIn()[name] != nil || programNames[name] != "" {
			return cmp.Or(programNames[name], name), labelled
		}
	}
	return "", false
}

// mentions returns for each program the first version that follows its name.
// One after the word "version" goes before one without, and then a release before a series.
func mentions(text string) map[string]string {
	found, ranks := map[string]string{}, map[string]int{}
	end := 0
	for _, at := range versionNumber.FindAllStringSubmatchIndex(text, -1) {
		axis, labelled := axisBefore(text[max(end, at[0]-lookBack):at[0]])
		end = at[1]
		number := text[at[2]:at[3]]
		rank := strings.Count(number, ".")
		if at[4] >= 0 && rank == 2 {
			number += "-" + text[at[4]:at[5]] + "." + text[at[6]:at[7]]
		}
		if labelled {
			rank += 2
		}
		isAddress := len(text) > end+1 && text[end] == '.' && '0' <= text[end+1] && text[end+1] <= '9'
		isOther := (axis == program.Kubernetes || axis == program.Kubectl) && !strings.HasPrefix(number, "1.")
		if rank > ranks[axis] && !isAddress && !isOther {
			found[axis], ranks[axis] = number, rank
		}
	}
	return found
}

// findVersions returns those that the report gives for the scenario's axes.
func (r *reader) findVersions() map[string]string {
	named := mentions(strings.Join(r.texts, "\n"))
	// Most people keep the client and the server close.
	named[program.Kubernetes] = cmp.Or(named[program.Kubernetes], named[program.Kubectl])
	if subject := r.subjects()[0]; strings.HasPrefix(subject, "provider-") {
		named[subject] = cmp.Or(named[subject], named["provider"])
	}
	versions := map[string]string{}
	var flags []string
	for _, axis := range sortedKeys(r.needs) {
		if given, err := version.Parse(cmp.Or(r.versions[axis], named[axis])); err == nil {
			versions[axis] = given.String()
			flags = append(flags, "--with "+axis+"="+versions[axis])
		}
	}
	if flags != nil {
		r.notes.remark(place{}, "The report names these versions: %s", strings.Join(flags, " "))
	}
	return versions
}

// featureGates returns those after --feature-gates, and those under featureGates in the settings of kind or kubeadm.
// The gates in an object are some other program's.
func (r *reader) featureGates() map[string]string {
	gates := map[string]string{}
	for _, b := range r.blocks {
		if b.kind == terraformBlock || strings.Contains(b.text(), "metadata:") {
			continue
		}
		under := -1
		for _, line := range b.lines {
			if strings.Contains(line, "featureGates:") {
				under = indentOf(line)
			} else if indentOf(line) <= under {
				under = -1
			}
			if under < 0 {
				_, line, _ = strings.Cut(line, "feature-gates")
			}
			for _, match := range featureGate.FindAllStringSubmatch(line, maxListed) {
				gates[match[1]] = match[2]
				r.notes.guess(b.at, "as a guess, %s is a feature gate of Kubernetes", match[1])
			}
		}
	}
	return gates
}
