package stack

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/cell/terraform"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func TestEveryProviderOfTheScriptIsDescribedAndNoOther(t *testing.T) {
	dir := t.TempDir()
	binary := filepath.Join(dir, "bin", "terraform-provider-shop")
	if err := errors.Join(os.Mkdir(filepath.Dir(binary), 0o700), os.WriteFile(binary, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	script := &scenario.Script{
		Axes: []string{"kubernetes", "provider-kubernetes", "provider-shop", "terraform"},
		Programs: program.BuiltIn().
			With(&program.Definition{Name: "provider-shop", Role: program.Provider, ProviderSource: "example/shop"}).
			With(&program.Definition{Name: "provider-unused", Role: program.Provider, ProviderSource: "example/unused"}),
	}
	got := Providers(script, map[string]artifacts.Entry{"terraform": {Version: "1.5.7"}, "provider-kubernetes": {Version: "3.1.0"}, "provider-shop": {Version: "1.0.0", Dir: dir}})
	want := []terraform.Provider{
		{Axis: "provider-kubernetes", Source: "hashicorp/kubernetes", Version: "3.1.0"},
		{Axis: "provider-shop", Source: "example/shop", Version: "1.0.0", Executable: binary},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v; want %+v", got, want)
	}
}

func TestTheCLIIsTerraformOrWhatReplacesIt(t *testing.T) {
	for _, name := range []string{"terraform", "opentofu"} {
		s := &Stack{Installation: &operator.Installation{
			Script:   &scenario.Script{Programs: program.BuiltIn()},
			Programs: map[string]artifacts.Entry{"kubernetes": {Name: "kubernetes"}, name: {Name: name}},
		}}
		if got := s.cli().Name; got != name {
			t.Errorf("got %q; want %s", got, name)
		}
	}
}
