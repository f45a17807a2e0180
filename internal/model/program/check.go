package program

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Names become parts of the names of folders and files.
var (
	validName     = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,58}[a-z0-9])?$`)
	validFile     = regexp.MustCompile(`^\w[\w.-]*$`)
	validProvider = regexp.MustCompile(`^([a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)+/)?[a-z0-9][a-z0-9-]*/[a-z0-9][a-z0-9-]*$`)
	validMirror   = regexp.MustCompile(`^[A-Z0-9_]*$`)
)

// rule is something that must hold of a definition.
type rule struct {
	holds   bool
	field   text
	problem string
}

func (r reader) check() error {
	name := r.name.Value
	roles := []string{string(Operator), string(Provider), string(CLI)}
	switch {
	case !validName.MatchString(name):
		return r.at(r.name).Errorf("an axis's name is %q; use 1 to 60 lower-case letters, digits and inner hyphens", name)
	case slices.Contains([]string{"variant", "scenario", "backend", "nodes"}, name) || isReserved(r.taken[name]):
		return r.at(r.name).Errorf("%s is a name that kuberepro uses; give the axis another", name)
	case !r.builtIn && !slices.Contains(roles, string(r.role())):
		return r.at(r.Role).Errorf("%w", suggest.Unknown("role", r.Role.Value, roles))
	}
	// The role comes first, so that a provider that forgot it is not asked for a chart.
	rules := slices.Concat(r.roleRules(), r.listRules())
	if r.role() == Operator {
		rules = slices.Concat(rules, r.operatorRules(), r.deploymentRules())
	}
	for _, rule := range slices.Concat(rules, r.downloadRules(), r.pathRules(), r.spellingRules()) {
		if !rule.holds {
			return r.at(rule.field).Errorf("%s: %s", name, rule.problem)
		}
	}
	return nil
}

// isReserved reports whether a built-in program's name is closed to users' definitions. One with a default version
// is open, since an older scenario may have given that name to a program of its own.
func isReserved(definition *Definition) bool {
	return definition != nil && definition.Default == version.Version{}
}

func given(field text) bool { return field.Value != "" }

func versioned(field text) bool { return !given(field) || strings.Contains(field.Value, "{version}") }

func all(fields texts, holds func(string) bool) bool {
	return !slices.ContainsFunc(fields, func(field text) bool { return field.Value != "" && !holds(field.Value) })
}

func (r reader) roleRules() []rule {
	role := r.role()
	installs := slices.ContainsFunc(texts{r.Deployment, r.Manifests, r.Files, r.Image.Name, r.CRDs.File, r.AddOns.Image, r.Namespace, r.Release, r.Container, r.Webhook, r.Detect}, given) ||
		r.Mesh || r.CertManager || r.Paths != nil || r.Deployments != nil || !r.Pod.Values.IsZero() || r.Pod.StandIns != nil || r.Pod.Images != nil ||
		r.Chart.Name != nil || r.Module.Files != nil || r.Process != nil || !r.Values.IsZero()
	return []rule{
		{role == Operator || !installs, r.Role, "only an operator is installed in the cluster; remove the fields that say how, or the role"},
		{given(r.Provider.Source) == (role == Provider), r.Provider.Source, "role: provider goes together with provider.source, such as hashicorp/helm"},
		{all(texts{r.Provider.Source}, validProvider.MatchString), r.Provider.Source, "write provider.source in lower case, as NAMESPACE/TYPE or HOST/NAMESPACE/TYPE"},
		{r.builtIn || (r.Replaces.Value == Terraform) == (role == CLI), r.Replaces, "role: terraform goes together with replaces: terraform"},
		{!given(r.Replaces) || role == CLI, r.Replaces, "only Terraform can be replaced"},
		{!given(r.Implies) || r.builtIn, r.Implies, "name the providers under the scenario's needs, in place of implies"},
	}
}

// listRules refuse empty lists and empty items, so that other code can take a list's first item.
func (r reader) listRules() []rule {
	filled := func(field string, list texts) rule {
		holds := list == nil || len(list) > 0 && !slices.Contains(list.Values(), "")
		return rule{holds, r.name, field + " is empty, or has an empty item; fill it in or remove it"}
	}
	return []rule{
		filled("paths", r.Paths),
		filled("executables", r.Executables),
		filled("module.files", r.Module.Files),
		filled("download.sites", r.Download.Sites),
		filled("download.index.sites", r.Download.Index.Sites),
		filled("chart.name", r.Chart.Name),
		filled("chart.repository", r.Chart.Repository),
		filled("crds.sites", r.CRDs.Sites),
		filled("image.registries", r.Image.Registries),
		filled("pod.images", r.Pod.Images),
		filled("addOns.charts", r.AddOns.Charts),
	}
}

func (r reader) downloadRules() []rule {
	download, index := r.Download, r.Download.Index
	formats := []string{"", KubernetesIndex, HashiCorpIndex, OpenTofuIndex, GitHubTagsIndex}
	return []rule{
		{given(download.File) == (download.Sites != nil) && given(download.File) == given(download.Sums), download.File, "download needs sites, file and sums"},
		{versioned(download.File), download.File, "write {version} in download.file, where the release goes"},
		{!given(download.File) || !given(r.Image.Name), download.File, "the executable comes from download or from image; remove one"},
		{!given(download.File) && !given(r.Conda) || r.Executables != nil, r.name, "executables must name the file to take from the package or the download"},
		{slices.Contains(formats, index.Format.Value), index.Format, "download.index.format is one of " + strings.Join(formats[1:], ", ")},
		{given(index.File) == slices.Contains(formats[2:], index.Format.Value), index.Format, "download.index needs format and file"},
	}
}

// pathRules refuse names that would lead out of the cache, or be read as flags by other programs.
func (r reader) pathRules() []rule {
	module := r.Module
	names := slices.Concat(r.Executables, r.AddOns.Charts, texts{r.Conda, r.Release})
	return []rule{
		{all(append(texts{module.Command, module.CRDs}, module.Files...), filepath.IsLocal) && !strings.HasPrefix(module.Path.Value, "-"),
			r.name, "module.files and module.command are folders inside the module"},
		{!strings.Contains(fmt.Sprint(settings(module.Set)), "'"), r.name, "module.set cannot hold a single quote"},
		{!strings.Contains(r.Conda.Value, "="), r.Conda, "conda is the name of a package; put the version under default"},
		{all(names, validFile.MatchString), r.name, "executables, conda, release and addOns.charts are plain names, with no folder"},
		{all(texts{r.Download.Mirror, r.Chart.Mirror, r.CRDs.Mirror, r.Image.Mirror}, validMirror.MatchString), r.name, "write a mirror in capitals, as the end of its variable's name"},
	}
}

func (r reader) operatorRules() []rule {
	module, image, chart, local := r.Module, r.Image, r.Chart, given(r.Files)
	published := chart.Name != nil || given(r.Manifests)
	hasCRDs := given(r.CRDs.File) || given(module.CRDs)
	fetched := given(image.Name) || given(r.Download.File)
	return []rule{
		{given(module.Path) == (module.Files != nil || given(module.Path) && local), r.name, "module needs path, and files: its folder with a chart, a kustomization or manifests"},
		{len(module.Files) <= max(1, len(chart.Name)), r.name, "module.files has one folder for each name under chart"},
		{(chart.Name != nil) == (chart.Repository != nil) && all(chart.Name, filepath.IsLocal), r.name, "chart needs repository and name"},
		{given(image.Name) == path.IsAbs(image.Executable.Value), r.name, "image needs name, and executable: the full path of the program in it"},
		{fetched == (published || fetched && local), r.name, "image goes together with one of chart, manifests and files"},
		{chart.Name == nil || !given(r.Manifests), r.Manifests, "chart and manifests both say what to install; remove one"},
		{all(r.Paths, path.IsAbs), r.name, "paths are full paths in its image, like /bin/operator"},
		{!given(r.Conda) || local, r.Conda, "a package holds no chart; name one under files"},
		// Otherwise every version would run the same program.
		{versioned(image.Name) && versioned(r.Manifests), r.name, "write {version} in image.name and in manifests, where the release goes"},
		{given(r.CRDs.File) == (r.CRDs.Sites != nil) && versioned(r.CRDs.File), r.CRDs.File, "crds needs sites, and a file with {version}"},
		{!hasCRDs || chart.Name != nil && !local, r.name, "crds go together with chart, and not with files"},
		{given(r.AddOns.Image) == (r.AddOns.Charts != nil) && versioned(r.AddOns.Image), r.AddOns.Image, "addOns needs charts, and an image with {version}"},
	}
}

func (r reader) deploymentRules() (rules []rule) {
	for _, entry := range r.Deployments {
		name, further := entry.Key, entry.Value
		own := further.hasExecutable()
		rules = append(rules,
			rule{given(r.Deployment) && name.Value != r.Deployment.Value, name, "name the operator's own Deployment under deployment, and only the others under deployments"},
			rule{validFile.MatchString(name.Value) && name.Value != Unnamed, name, "each key of deployments is the name of a Deployment"},
			rule{all(texts{further.Command}, filepath.IsLocal), further.Command, "command is a folder inside the module"},
			rule{!own || given(further.Command) || !given(r.Module.Path), name, "give " + name.Value + " a command, so that it can be compiled from the module"},
			rule{!own || given(further.Image.Name) == given(r.Image.Name), name, "give " + name.Value + " an image if the operator has one, and only then"},
			rule{given(further.Image.Name) == path.IsAbs(further.Image.Executable.Value) && versioned(further.Image.Name), name, "image needs a name with {version}, and executable: the full path of the program in it"},
		)
	}
	return rules
}

var braces = regexp.MustCompile(`\{\w+\}`)

// spellingRules check selectors and placeholders, whose mistakes would otherwise show only on a cluster, or never.
func (r reader) spellingRules() []rule {
	_, badSelector := labels.Parse(r.Detect.Value)
	rules := []rule{{badSelector == nil, r.Detect, "write detect as a label selector, like app=mine"}}
	placeholders := func(known []string, fields ...text) {
		for _, field := range fields {
			for _, written := range braces.FindAllString(field.Value, -1) {
				meant := suggest.Slip(strings.ToLower(written), known)
				if slices.Contains(known, strings.ToLower(written)) {
					meant = strings.ToLower(written)
				}
				rules = append(rules, rule{meant == "" || meant == written, field, written + " is no placeholder; write " + meant})
			}
		}
	}
	placeholders([]string{"{version}", "{os}", "{arch}", "{executable}"}, r.Download.File, r.Download.Sums, r.CRDs.File, r.Image.Name, r.Manifests)
	if process := r.Process; process != nil {
		rules = append(rules, rule{all(texts{process.Ready}, path.IsAbs), process.Ready, "process.ready is a path; begin it with /"})
		fields := slices.Clone(process.Args)
		for _, variable := range process.Env {
			fields = append(fields, variable.Value)
		}
		placeholders([]string{"{health}", "{metrics}", "{spare}", "{webhook}", "{host}", "{webhookport}", "{root}", "{kubeconfig}"}, fields...)
	}
	return rules
}
