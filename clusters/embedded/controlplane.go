package embedded

import (
	"context"
	"fmt"
	"maps"
	"net"
	"runtime"
	"strings"

	"github.com/kuberepro/kuberepro/clusters/internal/auditpolicy"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// serviceRange is the range of cluster IPs. It is on loopback, since an operator that runs as a process may dial a Service.
const serviceRange = "127.96.0.0/16"

// apiServerMemory makes the API server collect garbage sooner once it is large, as it is with the CRDs of two operators.
const apiServerMemory = "GOMEMLIMIT=1100MiB"

func (c *cluster) start(name string, env []string, args ...string) error {
	path, found := c.spec.Binaries[name]
	if !found {
		return fmt.Errorf("the embedded backend was given no %s binary", name)
	}
	allowed := func(log []byte) bool { return c.allowCrash(name, log) }
	server := process.Server{Name: name, Path: path, Args: args, Env: append(process.GCEnv(), env...), Dir: c.spec.Dir, AllowedCrash: allowed}
	// It deletes a released hostPath volume under /tmp. In a real cluster, that is the /tmp of its own container.
	server.NoDeleting = name == "kube-controller-manager"
	return c.servers.Start(server)
}

func (c *cluster) startEtcd(ctx context.Context) error {
	client, peer := "https://"+c.addresses.etcd.String(), "https://"+c.addresses.etcdPeer.String()
	// With more threads, it spends a third of its time waking them.
	env := []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH, "GOMAXPROCS=1"}
	if c.addresses.etcdHTTP != c.addresses.etcd {
		// On a shared port gRPC goes through Go's HTTP server, which refuses the requests of Kubernetes 1.23.
		env = append(env, "ETCD_LISTEN_CLIENT_HTTP_URLS=https://"+c.addresses.etcdHTTP.String())
	}
	err := c.start("etcd", env,
		"--data-dir="+c.path("etcd"),
		"--unsafe-no-fsync",
		"--logger=zap",
		// A lone member waits out an election before it serves.
		"--heartbeat-interval=20", "--election-timeout=200",
		"--listen-client-urls="+client, "--advertise-client-urls="+client,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
		"--client-cert-auth", "--trusted-ca-file="+c.path("etcd-ca.crt"),
		"--cert-file="+c.path("etcd.crt"), "--key-file="+c.path("etcd.key"),
		"--peer-client-cert-auth", "--peer-trusted-ca-file="+c.path("etcd-ca.crt"),
		"--peer-cert-file="+c.path("etcd.crt"), "--peer-key-file="+c.path("etcd.key"),
	)
	if err != nil {
		return err
	}
	// An API server that finds the port closed backs off for a second.
	return await.Success(ctx, await.StartLimit, "etcd to listen", func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", c.addresses.etcd.String())
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func (c *cluster) startAPIServer(ctx context.Context) error {
	if err := auditpolicy.Write(c.path("audit-policy.yaml")); err != nil {
		return err
	}
	if err := c.start(apiServer, []string{apiServerMemory}, c.apiServerFlags()...); err != nil {
		return err
	}
	return await.Success(ctx, await.StartLimit, "the API server", c.apiServerServes)
}

func (c *cluster) apiServerFlags() []string {
	address := c.addresses.apiServer
	flags := []string{
		c.gatesFlag(c.etcdGates()),
		"--bind-address=" + address.Addr().String(), fmt.Sprint("--secure-port=", address.Port()),
		// The kubernetes Service cannot have a loopback endpoint.
		"--advertise-address=" + address.Addr().String(), "--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=" + serviceRange,
		"--etcd-servers=https://" + c.addresses.etcd.String(), "--etcd-cafile=" + c.path("etcd-ca.crt"),
		"--etcd-certfile=" + c.path("etcd.crt"), "--etcd-keyfile=" + c.path("etcd.key"),
		"--tls-cert-file=" + c.path("apiserver.crt"), "--tls-private-key-file=" + c.path("apiserver.key"),
		"--client-ca-file=" + c.path("apiserver-ca.crt"), "--anonymous-auth=false", "--authorization-mode=Node,RBAC",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=" + c.path("tokens.key"), "--service-account-signing-key-file=" + c.path("tokens.key"),
		"--allow-privileged=true",
		"--egress-selector-config-file=" + c.path("egress.yaml"),
		"--proxy-client-cert-file=" + c.path("front-proxy.crt"), "--proxy-client-key-file=" + c.path("front-proxy.key"),
		"--requestheader-client-ca-file=" + c.path("front-proxy-ca.crt"), "--requestheader-allowed-names=front-proxy",
		"--requestheader-username-headers=X-Remote-User", "--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--audit-policy-file=" + c.path("audit-policy.yaml"), "--audit-log-path=" + c.Access().AuditLog,
		"--audit-log-maxsize=" + auditpolicy.MaxSizeMB,
	}
	if isBefore(c.spec.Versions["kubernetes"], "1.20") {
		// It would serve anyone on localhost:8080, with no credentials.
		flags = append(flags, "--insecure-port=0")
	}
	return flags
}

func (c *cluster) gatesFlag(settings []string) string {
	settings = append(settings, pairs.Format("%s=%t", c.spec.FeatureGates)...)
	return "--feature-gates=" + strings.Join(settings, ",")
}

// etcdGates turns off streamed lists when etcd is too old for them. The API server
// would otherwise end every watch that starts from no particular version with an error.
func (c *cluster) etcdGates() []string {
	if c.spec.Versions["etcd"] != oldEtcd || !isAtLeast(c.spec.Versions["kubernetes"], "1.32") {
		return nil
	}
	c.standIns = append(c.standIns, "the feature gate WatchList is off, for etcd "+oldEtcd)
	return []string{"WatchList=false"}
}

// Upgrade replaces the control plane, and keeps etcd, the keys and the addresses. The nodes keep their version, as real ones do at first.
func (c *cluster) Upgrade(ctx context.Context, release string, binaries map[string]string) error {
	c.stopLaunch()
	c.stopNode()
	c.prepared = false
	for _, part := range []string{"kube-scheduler", "kube-controller-manager", apiServer} {
		if err := c.servers.StopOne(part); err != nil {
			return err
		}
	}
	c.spec.Versions = maps.Clone(c.spec.Versions)
	c.spec.Versions["kubernetes"] = release
	c.spec.Binaries = maps.Clone(c.spec.Binaries)
	maps.Copy(c.spec.Binaries, binaries)
	// The simulated node starts again too, since its watches would back off for up to half a minute.
	for _, action := range []func(context.Context) error{c.startAPIServer, c.launchControllers, c.awaitLaunch, c.runNodes, c.awaitCollector} {
		if err := action(ctx); err != nil {
			return err
		}
	}
	return nil
}
