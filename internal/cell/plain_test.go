package cell

import (
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/cell/plain"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
)

func TestThePlainCommandsKeepWhatEachPlaceholderDoes(t *testing.T) {
	for image, want := range map[string]string{
		placeholder.Pending: "never starts", placeholder.Succeed: "exits with 0", placeholder.Fail: "exits with 1", "example.invalid/app:1": "keeps running",
	} {
		if got := placeholderAdvice(image); !strings.Contains(got, want) || !strings.Contains(got, image) {
			t.Errorf("%s: got %q; want %q", image, got, want)
		}
	}
}

func TestThePlainCommandsNameANodeImageThatExists(t *testing.T) {
	for _, test := range []struct {
		kubernetes     string
		hasImage       bool
		comment, image string
	}{
		{"1.33.4", false, "", "v1.33.4"},
		{"1.33.13", false, "ran on Kubernetes 1.33.13", "v1.33.12"},
		{"1.33.13", true, "", "v1.33.13"},
		{"1.24.3", false, "only some patch releases", "v1.24.3"},
	} {
		var commands plain.Commands
		createCluster(&commands, test.kubernetes, test.hasImage)
		comment, image, _ := strings.Cut(string(commands.Files()["commands.sh"]), "kind create cluster --image=kindest/node:")
		if strings.TrimSpace(image) != test.image || !strings.Contains(comment, test.comment) || (comment == "") != (test.comment == "") {
			t.Errorf("%+v: got %q and %q", test, comment, image)
		}
	}
}
