package cell

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	// listLimit bounds the reading of one kind, so that one that cannot be listed leaves time for the others.
	listLimit = 10 * time.Second
	// brokenClusterLimit bounds the reading of all objects from a cluster that may not answer.
	brokenClusterLimit = 3 * time.Second
)

const timelineFile = "timeline.jsonl"

// saveEvidence saves what needs the cluster. What cannot be saved is named in the reason, and changes no outcome.
func (r *run) saveEvidence(ctx context.Context) error {
	if r.observer == nil {
		return nil
	}
	clusterWorks := !r.result.Is(reports.Error)
	file, err := os.Create(filepath.Join(r.EvidenceDir, timelineFile))
	if err == nil {
		err = errors.Join(r.observer.Write(file), file.Close())
	}
	r.result.NoteUnsaved(timelineFile, err)
	if !clusterWorks {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, brokenClusterLimit)
		defer cancel()
	}
	// On a broken cluster, the cell's own error says more.
	if err := r.saveObjects(ctx); clusterWorks {
		r.result.NoteUnsaved("some objects", err)
	}
	r.result.NoteUnsaved("the configuration of the mesh", r.stack.SaveMesh(ctx, r.EvidenceDir))
	r.collectSecrets(ctx)
	r.explain(ctx)
	return nil
}

// saveLast needs no cluster. It fails only without the list of secrets, since nothing could then be redacted.
func (r *run) saveLast(context.Context) error {
	r.result.NoteUnsaved("the details for the page", r.saveDetail())
	r.result.NoteUnsaved("the plain commands", r.savePlain())
	if r.observer != nil && r.result.Release == nil {
		r.observer.Forget() // The search for secrets needs the memory.
	}
	return r.saveSecrets()
}

// saveObjects writes the final state of everything that was written from the first step on. Secrets stay out.
func (r *run) saveObjects(ctx context.Context) error {
	dir := filepath.Join(r.EvidenceDir, "objects")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	names := map[timeline.Key]map[string]bool{}
	for _, event := range r.observer.Events() {
		if !r.observer.FirstStep.IsZero() && event.Time.After(r.observer.FirstStep) && event.Name != "" && (timeline.Follows(event.Resource) || event.Resource == "events") {
			collection := timeline.Key{Resource: event.Resource, Namespace: event.Namespace}
			if names[collection] == nil {
				names[collection] = map[string]bool{}
			}
			names[collection][event.Name] = true
		}
	}
	var failures []error
	for collection, written := range names {
		if err := r.saveCollection(ctx, dir, collection, written); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", collection.Resource, err))
		}
	}
	return errors.Join(failures...)
}

func (r *run) saveCollection(ctx context.Context, dir string, collection timeline.Key, names map[string]bool) error {
	ref, err := r.client.Ref(collection.Resource, collection.Namespace+"/")
	if errors.Is(err, kube.ErrUnknownKind) {
		return nil // Its CRD has been deleted.
	} else if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, listLimit)
	defer cancel()
	list, err := r.client.At(ref).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsMethodNotSupported(err) {
		return nil
	} else if err != nil {
		return err
	}
	var documents [][]byte
	for _, object := range list.Items {
		if names[object.GetName()] {
			document, err := yaml.Marshal(object.Object)
			if err != nil {
				return err
			}
			documents = append(documents, document)
		}
	}
	if len(documents) == 0 {
		return nil
	}
	file := collection.Resource + ".yaml"
	if collection.Namespace != "" && collection.Namespace != r.client.Namespace {
		file = collection.Namespace + "_" + file
	}
	return os.WriteFile(filepath.Join(dir, file), bytes.Join(documents, []byte("---\n")), 0o644)
}
