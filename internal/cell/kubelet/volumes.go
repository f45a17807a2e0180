package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberepro/kuberepro/internal/model/podref"
	"github.com/kuberepro/kuberepro/internal/sys/sandbox"
)

// tokenLifetime outlasts any cell, so no token is renewed.
const tokenLifetime = 7 * 24 * time.Hour

// Volumes keeps a folder for each volume of a pod.
type Volumes struct {
	Client kubernetes.Interface
	Dir    string
	// Pod returns the pod as it is now. One with no UID is only a description.
	Pod     func() *corev1.Pod
	StandIn func(what string)

	mu sync.Mutex
	// written holds the files of each volume, and tokens the one for each audience.
	written map[string]files
	tokens  map[string][]byte
}

// files are those of a volume, by their paths in it.
type files map[string]file

type file struct {
	content string
	mode    fs.FileMode
}

func (v *Volumes) folder(volume string) string { return filepath.Join(v.Dir, volume) }

// Follow writes the volumes again whenever a Secret or a ConfigMap of the pod's namespace changes.
func (v *Volumes) Follow(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	changed := func(object any) {
		if source, is := object.(metav1.Object); !is || v.usesSource(source.GetName()) {
			_ = v.Write(ctx) // A volume whose source has gone keeps its files, as with a kubelet.
		}
	}
	var following sync.WaitGroup
	namespace := v.Pod().Namespace
	for _, informer := range []cache.SharedIndexInformer{coreinformers.NewSecretInformer(v.Client, namespace, 0, nil), coreinformers.NewConfigMapInformer(v.Client, namespace, 0, nil)} {
		// Only a stopped informer refuses a handler.
		_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: changed})
		following.Go(func() { informer.RunWithContext(ctx) })
	}
	return func() {
		cancel()
		following.Wait()
	}
}

// usesSource reports whether a volume has a source of this name.
func (v *Volumes) usesSource(name string) bool {
	return slices.ContainsFunc(v.Pod().Spec.Volumes, func(volume corev1.Volume) bool {
		return slices.ContainsFunc(podref.Projected(volume).Sources, func(source corev1.VolumeProjection) bool {
			ref := podref.OfProjection(source)
			return ref != nil && ref.Name == name
		})
	})
}

// Write brings every volume up to date. Its error names the sources that are lacking.
func (v *Volumes) Write(ctx context.Context) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.written == nil {
		v.written = map[string]files{}
		v.tokens = map[string][]byte{}
	}
	object := v.Pod()
	var failures []error
	for _, volume := range object.Spec.Volumes {
		if err := v.write(ctx, object, volume); err != nil {
			failures = append(failures, fmt.Errorf("the volume %s: %w", volume.Name, err))
		}
	}
	return errors.Join(failures...)
}

func (v *Volumes) write(ctx context.Context, object *corev1.Pod, volume corev1.Volume) error {
	source := podref.Projected(volume)
	if source.Sources == nil {
		if volume.EmptyDir == nil && volume.VolumeSource != (corev1.VolumeSource{}) {
			v.StandIn("with an empty folder for its volume " + volume.Name)
		}
		return os.MkdirAll(v.folder(volume.Name), 0o700)
	}
	content, err := v.project(ctx, object, source)
	if earlier, written := v.written[volume.Name]; err != nil || written && maps.Equal(earlier, content) {
		return err
	}
	err = writeAtomically(v.folder(volume.Name), content)
	if err == nil {
		v.written[volume.Name] = content
	}
	return err
}

// Mounts lists where a container sees the volumes.
func (v *Volumes) Mounts(container corev1.Container, variables Variables) (mounts []sandbox.Mount, _ error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, mount := range container.VolumeMounts {
		_, hasSource := v.written[mount.Name]
		subPath := filepath.Join(".", mount.SubPath+variables.Expand(mount.SubPathExpr))
		if err := ensureInside(v.folder(mount.Name), subPath); err != nil {
			return nil, fmt.Errorf("the volume %s: %w", mount.Name, err)
		}
		mounts = append(mounts, sandbox.Mount{From: filepath.Join(v.folder(mount.Name), subPath), To: mount.MountPath, ReadOnly: mount.ReadOnly || hasSource})
	}
	return mounts, nil
}

// ensureInside makes a folder at a path that is missing. It refuses a link out of the volume, which an earlier container may have left.
func ensureInside(volume, subPath string) error {
	root, err := os.OpenRoot(volume)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if _, err := root.Stat(subPath); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return root.MkdirAll(subPath, 0o700)
}

// dataLink is the name by which programs know that a kubelet has changed a volume.
const dataLink = "..data"

// writeAtomically replaces the files of a volume in one step, with the links that a kubelet makes.
func writeAtomically(folder string, content files) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	fresh, err := os.MkdirTemp(folder, "..")
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for name, file := range content {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the path %q leads out of it", name)
		}
		path := filepath.Join(fresh, name)
		// The folders keep other users out, whatever the mode.
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file.content), 0o600), os.Chmod(path, file.mode)); err != nil {
			return err
		}
		top, _, _ := strings.Cut(filepath.Clean(name), "/")
		wanted[top] = true
	}
	earlier, _ := os.Readlink(filepath.Join(folder, dataLink)) // At first there is none.
	next := filepath.Join(folder, dataLink+"_tmp")
	if err := cmp.Or(os.Symlink(filepath.Base(fresh), next), os.Rename(next, filepath.Join(folder, dataLink))); err != nil {
		return err
	}
	for name := range wanted {
		if err := os.Symlink(filepath.Join(dataLink, name), filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if earlier == "" {
		return nil
	}
	entries, err := os.ReadDir(filepath.Join(folder, earlier))
	for _, entry := range entries {
		if !wanted[entry.Name()] {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return errors.Join(err, os.RemoveAll(filepath.Join(folder, earlier)))
}
