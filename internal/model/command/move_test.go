package command

import (
	"strings"
	"testing"
)

func TestACommandFollowsItsFiles(t *testing.T) {
	for written, want := range map[string]string{
		"kubectl apply -f ./a.yaml,-":                                  "apply --filename=d/a.yaml,-",
		"kubectl create cm a --from-file=k=a --from-literal=k=a":       "create configmap a --from-file=k=d/a --from-literal=k=a",
		"kubectl kustomize":                                            "kustomize ./d",
		"helm install c c -f v.yaml --set a=v.yaml --set-file k=c.txt": "install c ./d/c --values=d/v.yaml --set=a=v.yaml --set-file=k=d/c.txt",
	} {
		words := strings.Fields(written)
		line, err := Parse(words[0], words[1:])
		if got := strings.Join(line.Under("d").Args(), " "); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", written, got, err, want)
		}
	}
}
