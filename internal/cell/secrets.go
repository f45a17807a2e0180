package cell

import (
	"context"
	"os"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"github.com/kuberepro/kuberepro/internal/evidence/redact"
)

// secrets gathers the values that only the running cell can know, so that they can be redacted after its cluster is gone.
type secrets struct {
	mu    sync.Mutex
	known *redact.Redactor
}

func (s *secrets) note(item any) {
	secret, is := item.(*corev1.Secret)
	if is {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.known.AddSecret(secret)
	}
}

// noteRead covers a Secret that a condition reads where no watch looks.
func (s *secrets) noteRead(object map[string]any) {
	var secret corev1.Secret
	if object["kind"] == "Secret" && runtime.DefaultUnstructuredConverter.FromUnstructured(object, &secret) == nil {
		s.note(&secret)
	}
}

func (s *secrets) learnScenario(files map[string][]byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known.LearnScenario(files)
}

// clean also remembers the secrets that the text gives away, for the texts that follow.
func (s *secrets) clean(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known.Learn("", []byte(text))
	return s.known.Clean(text)
}

func (r *run) secretNamespace() string {
	if r.existing() {
		return r.client.Namespace
	}
	return metav1.NamespaceAll
}

// watchSecrets learns each Secret, even one that is changed or deleted before the end.
func (r *run) watchSecrets(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	factory := informers.NewSharedInformerFactoryWithOptions(r.client.Typed, 0, informers.WithNamespace(r.secretNamespace()))
	r.onCleanUp(func(context.Context) error {
		cancel()
		factory.Shutdown()
		return nil
	})
	_, err := factory.Core().V1().Secrets().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: r.secrets.note, UpdateFunc: func(_, item any) { r.secrets.note(item) },
	})
	factory.Start(ctx.Done())
	return err
}

// collectSecrets needs the cluster and the private folder, which saveSecrets does not.
func (r *run) collectSecrets(ctx context.Context) {
	if r.client == nil {
		return
	}
	// A broken cluster gives no list, and then the watch has seen what there was.
	if list, err := r.client.Typed.CoreV1().Secrets(r.secretNamespace()).List(ctx, metav1.ListOptions{}); err == nil {
		for i := range list.Items {
			r.secrets.note(&list.Items[i])
		}
	}
	r.secrets.mu.Lock()
	defer r.secrets.mu.Unlock()
	if kubeconfig, err := os.ReadFile(r.cluster.Access().Kubeconfig); err == nil {
		r.secrets.known.Learn("kubeconfig.yaml", kubeconfig)
	}
	if r.stack.Workspace != nil {
		for _, value := range r.stack.Workspace.Sensitive() {
			r.secrets.known.Add(redact.Sensitive, value)
		}
	}
}

func (r *run) saveSecrets() error {
	r.secrets.mu.Lock()
	defer r.secrets.mu.Unlock()
	_, _, reason := r.result.Outcome()
	return r.secrets.known.Save(r.EvidenceDir, reason)
}
