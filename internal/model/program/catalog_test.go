package program

import (
	"slices"
	"strings"
	"testing"
)

func TestAReplacementFillsThePlaceOfWhatItReplaces(t *testing.T) {
	catalog := BuiltIn().With(mustParse(t, "name: mine\ndefault: 1.2.0\nrole: terraform\nreplaces: terraform"))
	for name, want := range map[string]string{
		"terraform": "terraform mine opentofu",
		"opentofu":  "terraform mine opentofu",
		"mine":      "terraform mine opentofu",
		"istio":     "istio",
		"unknown":   "unknown",
	} {
		if got := catalog.Alternatives(name); strings.Join(got, " ") != want || catalog.Place(name) != got[0] {
			t.Errorf("%s has the place %s and the alternatives %v, want %s", name, catalog.Place(name), got, want)
		}
	}
}

func TestWithAddsADefinitionAndItsAddOnsToACopy(t *testing.T) {
	catalog := BuiltIn().With(mustParse(t, operator+"addOns: {image: 'a:{version}', charts: redis, releasePrefix: my-}\neveryNamespace: my-ca"))
	if BuiltIn()["mine"] != nil {
		t.Error("the built-in catalog was changed")
	}
	if !catalog.Plays("mine-addons", AddOns) || catalog["mine-addons"].ReleaseOf("redis") != "my-redis" {
		t.Errorf("the add-ons are %+v", catalog["mine-addons"])
	}
	if axes := catalog.Axes(); !slices.Contains(axes, "mine") || slices.Contains(axes, "mine-addons") || slices.Contains(axes, Etcd) {
		t.Errorf("the axes are %v", axes)
	}
	if names := catalog.InjectedNames(); !slices.Contains(names, "my-ca") {
		t.Errorf("every namespace holds %v", names)
	}
}

func TestOnlyTheLastChartIsReleasedUnderTheProgramsName(t *testing.T) {
	several := mustParse(t, operator+image+"chart: {name: [base, main], repository: a}\nrelease: mined")
	one := mustParse(t, operator+image+chart)
	got := []string{several.ReleaseOf("base"), several.ReleaseOf("main"), several.StoredChart("main"), one.ReleaseOf("mine"), one.StoredChart("mine")}
	if want := []string{"mine-base", "mined", "main", "mine", Unnamed}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheSourceHashFollowsTheSourcesAndNotTheInstallation(t *testing.T) {
	const plain = operator + chart + image
	first := mustParse(t, plain)
	// Existing caches hold downloads under this name.
	if got := first.SourceHash(); got != "32611c7e449e" {
		t.Errorf("the hash is %s", got)
	}
	for fields, same := range map[string]bool{
		plain + "namespace: other\nvalues: {a: b}":                       true,
		plain + "executables: manager":                                   false,
		plain + "module: {path: a, files: b}":                            false,
		plain + "crds: {sites: a, file: '{version}.yaml'}":               false,
		strings.Replace(plain, "/mine:", "/other:", 1):                   false,
		strings.Replace(plain, "https://", "oci://", 1):                  false,
		strings.Replace(plain, "/manager", "/manager, registries: a", 1): false,
	} {
		if other := mustParse(t, fields); (other.SourceHash() == first.SourceHash()) != same || other.SameAs(first) != same {
			t.Errorf("want the same sources to be %v for\n%s", same, fields)
		}
	}
	if mustParse(t, strings.Replace(plain, "1.2.0", "1.3.0", 1)).SameAs(first) {
		t.Error("another default counts as the same")
	}
}
