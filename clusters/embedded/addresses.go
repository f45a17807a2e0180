package embedded

import "fmt"

// podNetwork is the first half of every address of a simulated node or pod. The API server refuses loopback addresses
// in endpoints, so they come from a range that is set aside for tests, unless a program on this machine may dial them.
func (c *cluster) podNetwork() string {
	if c.spec.Loopback {
		return "127.244"
	}
	return "198.19"
}

// newAddress counts through the lower half of the network. A scenario's own Stages take theirs from the upper half.
func (c *cluster) newAddress() string {
	number := c.addressCount.Add(1) % (1 << 15)
	return fmt.Sprintf("%s.%d.%d", c.podNetwork(), number>>8, number&0xff)
}
