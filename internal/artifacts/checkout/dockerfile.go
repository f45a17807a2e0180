package checkout

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// dockerfile is what a checkout's Dockerfile says of how the operator is built and started.
type dockerfile struct {
	builds []goBuild
	// These are of its last stage.
	entrypoint, cmd []string
	env             map[string]string
	// variables holds the values of ARG and ENV so far.
	variables map[string]string
}

// goBuild is one go build command.
type goBuild struct {
	// folder is empty if the command's target is no main package of the module.
	folder, output string
	tags           []string
	set            map[string]string
}

var (
	commentLine  = regexp.MustCompile(`(?m)^\s*#.*\n`)
	continuation = regexp.MustCompile(`\\\s*\n`)
	substitution = regexp.MustCompile("\\$\\([^)]*\\)|`[^`]*`")
	buildCommand = regexp.MustCompile(`\bgo build\b([^&;|]*)`)
	linkerValue  = regexp.MustCompile(`-X[ =]+(?:'([^=]+)=([^']*)'|"([^=]+)=([^"]*)"|([^=]+)=(\S*))`)
)

// readDockerfile gives the zero value if there is none. An ARG has its default, and what a command would give is empty.
func readDockerfile(root, module string) dockerfile {
	content, _ := os.ReadFile(filepath.Join(root, "Dockerfile"))
	text := continuation.ReplaceAllString(commentLine.ReplaceAllString(string(content)+"\n", ""), " ")
	d := dockerfile{env: map[string]string{}, variables: map[string]string{}}
	for line := range strings.Lines(substitution.ReplaceAllString(text, "")) {
		instruction, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch instruction = strings.ToUpper(instruction); instruction {
		case "FROM":
			d = dockerfile{builds: d.builds, variables: d.variables, env: map[string]string{}}
		case "ARG", "ENV":
			d.assign(d.words(rest), instruction == "ENV")
		case "ENTRYPOINT":
			d.entrypoint = d.words(rest)
		case "CMD":
			d.cmd = d.words(rest)
		case "RUN":
			for _, match := range buildCommand.FindAllStringSubmatch(rest, -1) {
				d.builds = append(d.builds, readGoBuild(d.words(match[1]), root, module))
			}
		}
	}
	return d
}

// words reads an instruction's JSON form, or its shell form.
func (d dockerfile) words(text string) (words []string) {
	if json.Unmarshal([]byte(text), &words) != nil {
		words, _ = shell.Fields(text, func(name string) string { return d.variables[name] }) // What does not parse has no words.
	}
	return words
}

func (d dockerfile) assign(words []string, isEnv bool) {
	if isEnv && len(words) > 1 && !strings.Contains(words[0], "=") {
		words = []string{words[0] + "=" + strings.Join(words[1:], " ")}
	}
	for _, word := range words {
		if name, value, assigns := strings.Cut(word, "="); assigns {
			d.variables[name] = value
			if isEnv && name != "PATH" {
				d.env[name] = value
			}
		}
	}
}

func readGoBuild(words []string, root, module string) goBuild {
	build := goBuild{set: map[string]string{}}
	target := "."
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		if !strings.HasPrefix(name, "-") {
			target = words[i]
			continue
		}
		name = strings.TrimLeft(name, "-")
		if !joined && i+1 < len(words) && slices.Contains([]string{"o", "tags", "ldflags", "gcflags", "asmflags", "mod", "installsuffix", "p"}, name) {
			i++
			value = words[i]
		}
		switch name {
		case "o":
			build.output = path.Base(value)
		case "tags":
			build.tags = strings.Fields(strings.ReplaceAll(value, ",", " "))
		case "ldflags":
			for _, match := range linkerValue.FindAllStringSubmatch(value, -1) {
				build.set[match[1]+match[3]+match[5]] = match[2] + match[4] + match[6]
			}
		}
	}
	if strings.HasSuffix(target, ".go") {
		target = path.Dir(target)
	}
	if inside, is := strings.CutPrefix(target+"/", module+"/"); is {
		target = inside
	}
	if target = path.Clean(target); filepath.IsLocal(target) && isCommand(root, target) {
		build.folder = target
	}
	return build
}

// program is the first word of what the image starts.
func (d dockerfile) program() string { return cmp.Or(slices.Concat(d.entrypoint, d.cmd)...) }

// buildOf returns the command that builds a folder, or the zero value.
func (d dockerfile) buildOf(folder string) goBuild {
	for _, build := range d.builds {
		if build.folder == folder {
			return build
		}
	}
	return goBuild{}
}
