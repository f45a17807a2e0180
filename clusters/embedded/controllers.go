package embedded

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
