// Package clusters defines where a cell's cluster comes from.
package clusters

import (
	"context"
	"time"
)

// Backend makes clean clusters.
type Backend interface {
	Info() Info
	// Start returns a cluster that can run pods. The cluster lives until it is stopped or ctx
	// ends, and must be stopped in either case. When Start fails it leaves nothing running.
	Start(ctx context.Context, spec Spec) (Cluster, error)
}

// Info describes a backend.
type Info struct {
	// Name is the value of --backend.
	Name string
	// Programs are what the backend needs besides Kubernetes, with the versions it accepts, best first.
	Programs map[string][]string
	// RunsContainers is set when pods really run, which takes more of the machine.
	RunsContainers bool
	// Unsupported says why the backend cannot run on this machine. It is empty when it can.
	Unsupported string
}

// Spec asks for one cluster.
type Spec struct {
	// Versions maps kubernetes, and each of Info.Programs, to its version.
	Versions map[string]string
	// Binaries maps the name of each executable, such as kube-apiserver, to its path.
	Binaries map[string]string
	// NodeImage is what an ImageBackend gave for the version of Kubernetes.
	NodeImage NodeImage
	// Images gives a ContainerCluster each image that a node pulls, as the folder of an OCI layout with one manifest.
	Images func(ctx context.Context, image string) (layout string, err error)
	// Placeholders are the images that LoadStandIns will be asked for. A backend may load them while it waits.
	Placeholders []string
	// Dir is a private folder for keys and data. The caller removes it after Stop.
	Dir string
	// LogDir is a folder for logs that outlive the cluster.
	LogDir string
	// Nodes is the number of nodes that take pods. Zero means one.
	Nodes int
	// FeatureGates apply to every part of Kubernetes.
	FeatureGates map[string]bool
	// Namespace is the one that an InstalledBackend makes for the cell.
	Namespace string
	// Simulation applies where nodes are simulated.
	Simulation Simulation
	// Loopback keeps the addresses of simulated pods on loopback, since an operator on this machine may dial them.
	Loopback bool
	// Confined is set for someone else's input, which must not act outside the cluster.
	Confined bool
	// OnFailure is called, from any goroutine, when a part of the cluster dies.
	OnFailure func(error)
}

// Simulation adjusts simulated nodes.
type Simulation struct {
	// PodStartDelay is how long a scheduled pod stays Pending.
	PodStartDelay time.Duration
	// Stages are kwok Stage objects, as JSON. One with the name of a built-in stage replaces it.
	Stages [][]byte
}

// Cluster is a running cluster.
type Cluster interface {
	Access() Access
	// Check returns an error when a part of the cluster is not doing its work.
	Check(ctx context.Context) error
	// Stop ends everything that Start began.
	Stop(ctx context.Context) error
}

// Access says how to reach and observe a cluster.
type Access struct {
	// Kubeconfig is a file with an administrator's credentials.
	Kubeconfig string
	// AuditLog is the file to which the API server appends its writes. It is empty where there is none.
	AuditLog string
	// StandIns name whatever in the cluster is not the real thing.
	StandIns []string
}
