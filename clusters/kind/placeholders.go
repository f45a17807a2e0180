package kind

import (
	"bytes"
	"context"
)

// hostsPatch has containerd read a hosts.toml for each registry.
const hostsPatch = `
[plugins."io.containerd.grpc.v1.cri".registry]
  config_path = "/etc/containerd/certs.d"
`

// startRegistry runs the stand-in, which it reads from standard input, as the node's registry for example.invalid.
const startRegistry = `
hosts=/etc/containerd/certs.d/example.invalid address=127.0.0.1:15500
mkdir -p $hosts
echo "[host.\"http://$address\"]" >$hosts/hosts.toml
cat >/kind/standin
chmod +x /kind/standin
STANDIN_SERVE=$address setsid --fork /kind/standin </dev/null >/var/log/standin.log 2>&1
`

// servePlaceholders lets the nodes pull any placeholder image. Loading them beforehand misses those that a kubelet
// always pulls, and names that a chart or an operator puts together.
func (c *cluster) servePlaceholders(ctx context.Context) error {
	executable, err := c.standIn()
	if err != nil {
		return nil //nolint:nilerr // A cell with no placeholder needs no Go, and LoadStandIns reports this for the others.
	}
	for _, node := range c.nodes {
		if err := node.CommandContext(ctx, "sh", "-euc", startRegistry).SetStdin(bytes.NewReader(executable)).Run(); err != nil {
			return withOutput(err)
		}
	}
	return nil
}
