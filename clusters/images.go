package clusters

import "context"

// ImageBackend is a backend whose Kubernetes comes as a node image.
type ImageBackend interface {
	Backend
	// NodeImage finds, pulls or makes the image. Its error says why the version cannot be had.
	NodeImage(ctx context.Context, request ImageRequest) (NodeImage, error)
}

// ImageRequest asks for the node image of a Kubernetes release.
type ImageRequest struct {
	Kubernetes string
	// MayPull allows the use of an image registry.
	MayPull bool
	// Obtain returns the executables of a program in the artifact store, in the first of the versions that can be had.
	Obtain func(program string, versions ...string) (map[string]string, error)
	Report func(status string)
}

// NodeImage is an image that the container engine holds.
type NodeImage struct {
	Name, Digest string
	// Official is false for an image that was made on this machine.
	Official bool
}

// ContainerCluster is a cluster whose pods really run.
type ContainerCluster interface {
	Cluster
	// LoadProgram gives the nodes an image that runs a static Linux executable.
	LoadProgram(ctx context.Context, image, executable string) error
	// LoadStandIns gives the nodes a container that does nothing, under each of these names.
	LoadStandIns(ctx context.Context, images ...string) error
}
