package program

import (
	"slices"
	"testing"
)

func TestOnlyPublishedImagesArePulledInAdvance(t *testing.T) {
	definition := mustParse(t, operator+"pod: {images: 'a.invalid/tools:v{tag}', standIns: {proxy: 'a.invalid/proxy:{tag}', agent: '{registry}/agent:{tag}'}}")
	if got, want := definition.PodImages("1.2.3+b"), []string{"a.invalid/tools:v1.2.3_b", "a.invalid/proxy:1.2.3_b"}; !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestAnyAddOnMayBeNamedButNoMisspelling(t *testing.T) {
	for name, taken := range map[string]bool{"redis": true, "postgresql": true, "mysql": true, "redis-cluster": true, "reddis": false, "../redis": false, "": false} {
		if err := BuiltIn()["kubeblocks-addons"].CheckAddOn(name); (err == nil) != taken {
			t.Errorf("%q: %v", name, err)
		}
	}
}
