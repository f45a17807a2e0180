package embedded

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/await"
)

func (c *cluster) controllerManagerFlags() []string {
	return append(c.withoutPorts(),
		"--kubeconfig="+c.kubeconfig(controllerManager), "--leader-elect=false",
		"--use-service-account-credentials", "--service-account-private-key-file="+c.path("tokens.key"),
		"--root-ca-file="+c.path("apiserver-ca.crt"),
		// The default is a system folder, which it would create.
		"--flex-volume-plugin-dir="+c.path("volume-plugins"),
		"--kube-api-qps=200", "--kube-api-burst=400", c.gatesFlag(nil),
	)
}

// withoutPorts keeps the scheduler or the controller manager from listening. Before 1.23 they also have a plain port, on every interface.
func (c *cluster) withoutPorts() []string {
	if isBefore(c.spec.Versions["kubernetes"], "1.23") {
		return []string{"--secure-port=0", "--port=0"}
	}
	return []string{"--secure-port=0"}
}

func (c *cluster) startControllerManager() error {
	return c.start("kube-controller-manager", nil, c.controllerManagerFlags()...)
}

// launchControllers starts the scheduler, and returns. The controller manager follows once the API server's last hook has ended,
// since it would wait for that too, and asks only once a second.
func (c *cluster) launchControllers(ctx context.Context) error {
	launching, cancel := context.WithCancel(ctx)
	launched := make(chan struct{})
	c.launched = launched
	c.stopLaunch = func() {
		cancel()
		<-launched
	}
	go func() {
		defer close(launched)
		err := await.Success(launching, await.StartLimit, "the API server", c.apiServerReady)
		if err == nil {
			err = c.startControllerManager()
		}
		if err != nil && launching.Err() == nil {
			c.spec.OnFailure(err)
		}
	}()
	return c.start("kube-scheduler", nil, append(c.withoutPorts(), "--kubeconfig="+c.kubeconfig(scheduler), "--leader-elect=false", c.gatesFlag(nil))...)
}

func (c *cluster) awaitLaunch(ctx context.Context) error {
	select {
	case <-c.launched:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// AwaitControllers returns once the controller manager does its work, which in a prepared cluster is after Start has returned.
// It fails if a server listens anywhere but on loopback.
func (c *cluster) AwaitControllers(ctx context.Context) error {
	if err := c.awaitLaunch(ctx); err != nil {
		return err
	}
	err := await.Success(ctx, await.StartLimit, "the controller manager", func(ctx context.Context) error {
		_, err := c.admin.CoreV1().ConfigMaps(metav1.NamespaceDefault).Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return err
	})
	return cmp.Or(err, c.servers.Exposed())
}

// LearnKinds returns once the garbage collector watches every kind that is served. By itself it looks for new
// kinds every 30 s, and until then the children of a deleted object stay.
func (c *cluster) LearnKinds(ctx context.Context) error {
	if err := c.awaitLaunch(ctx); err != nil {
		return err
	}
	if err := c.servers.StopOne("kube-controller-manager"); err != nil {
		return err
	}
	if err := c.startControllerManager(); err != nil {
		return err
	}
	return c.awaitCollector(ctx)
}

// awaitCollector creates an orphan and waits for it to be collected, which shows that a new controller manager works.
func (c *cluster) awaitCollector(ctx context.Context) error {
	configMaps := c.admin.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	orphan, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		GenerateName:    timeline.OrphanPrefix,
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: uuid.NewUUID()}},
	}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return await.Success(ctx, await.StartLimit, "the garbage collector", func(ctx context.Context) error {
		_, err := configMaps.Get(ctx, orphan.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil
		}
		return cmp.Or(err, errors.New("it has not collected an orphan"))
	})
}
