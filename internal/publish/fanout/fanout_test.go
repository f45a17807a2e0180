package fanout

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestTheMatrixHasOneJobForEachShard(t *testing.T) {
	var out strings.Builder
	err := Work{Arguments: []string{"--with", "a=1 2"}, Backend: "kind", Shards: 2}.GitHubMatrix(&out)
	const want = `{"include":[{"name":"kind-1","backend":"kind","shard":"1/2","args":"--with 'a=1 2'"},` +
		`{"name":"kind-2","backend":"kind","shard":"2/2","args":"--with 'a=1 2'"}]}` + "\n"
	if err != nil || out.String() != want {
		t.Errorf("got %s, %v", &out, err)
	}
}

func TestTheJobKeepsEveryArgumentAsItWasGiven(t *testing.T) {
	work := Work{Arguments: []string{"--with", `a=>=1.30 "b": #c`, "1.30", "no"}, Backend: "embedded", Shards: 3, Image: "example.invalid/a:1"}
	var out strings.Builder
	if err := work.IndexedJob(&out); err != nil {
		t.Fatal(err)
	}
	var job batchv1.Job
	if err := yaml.UnmarshalStrict([]byte(out.String()), &job); err != nil {
		t.Fatal(err)
	}
	container := job.Spec.Template.Spec.Containers[0]
	if *job.Spec.Completions != 3 || container.Command[1] != "3" || container.Image != work.Image || !slices.Equal(container.Args, work.Arguments) {
		t.Error(&out)
	}
}

func TestWorkThatAnEngineCannotRunIsRefused(t *testing.T) {
	for want, err := range map[string]error{
		"--shards is 0":               Work{Backend: "embedded"}.IndexedJob(io.Discard),
		"--shards is 257":             Work{Shards: 257}.GitHubMatrix(io.Discard),
		"cannot use the kind backend": Work{Backend: "kind", Shards: 1}.IndexedJob(io.Discard),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAPodGetsTheUsersFilesAndALimitToSizeItselfBy(t *testing.T) {
	work, files := Work{Backend: "embedded", Shards: 1}, map[string][]byte{"scenario.yaml": []byte("a: {{b}}\n"), "chart/x: y.bin": {0xff, 0}, "empty": {}}
	var out strings.Builder
	if dir := work.AddFolder("scenarios/mine", files); dir != "/input/scenarios/mine" || work.IndexedJob(&out) != nil {
		t.Fatal(dir)
	}
	var input corev1.ConfigMap
	var job batchv1.Job
	first, second, _ := strings.Cut(out.String(), "\n---\n")
	if err := errors.Join(yaml.UnmarshalStrict([]byte(first), &input), yaml.UnmarshalStrict([]byte(second), &job)); err != nil {
		t.Fatal(err)
	}
	pod, mounted := job.Spec.Template.Spec, map[string][]byte{}
	for _, item := range pod.Volumes[0].ConfigMap.Items {
		mounted[strings.TrimPrefix(item.Path, "scenarios/mine/")] = input.BinaryData[item.Key]
	}
	if !maps.EqualFunc(mounted, files, bytes.Equal) || pod.Containers[0].VolumeMounts[0].MountPath != "/input" || pod.Containers[0].Resources.Limits.Memory().IsZero() {
		t.Error(&out)
	}
	work.AddFolder("big", map[string][]byte{"file": make([]byte, maxInputBytes)})
	if err := work.IndexedJob(io.Discard); err == nil || !strings.Contains(err.Error(), "a ConfigMap holds 1024") {
		t.Errorf("got %v", err)
	}
}
