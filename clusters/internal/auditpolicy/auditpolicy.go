// Package auditpolicy holds the audit policy on which timelines rely.
package auditpolicy

import (
	_ "embed"
	"os"
)

//go:embed policy.yaml
var policy []byte

// MaxSizeMB is the value for --audit-log-maxsize. A rotation would cut the timeline.
const MaxSizeMB = "100000"

// Write saves the policy.
func Write(path string) error { return os.WriteFile(path, policy, 0o600) }
