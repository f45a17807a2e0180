package redact

import "cmp"

// CleanValue is Clean for a value that stands alone. A password, or one that a Secret holds, goes whole however short it is.
func (r *Redactor) CleanValue(value string) string {
	switch kind := cmp.Or(r.kinds[value], r.kinds[trim(value)]); {
	case switches[value]:
		return value // kubeadm's Secret holds "true".
	case kind == SecretData || kind == Sensitive:
		return prefix + kind
	case kind == password && !r.isCommon(trim(value)):
		return r.placeholder(hit{kind: kind, value: value})
	}
	return r.Clean(value)
}
