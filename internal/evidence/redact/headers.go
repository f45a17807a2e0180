package redact

import (
	"regexp"
	"strings"
)

var (
	// Credentials in HTTP are a scheme with a token, or with parameters. A list of cookies is parameters too.
	schemeAndToken = regexp.MustCompile(`^[A-Za-z][\w-]*[ \t]+([^\s,;=]+=*)$`)
	parameter      = regexp.MustCompile(`[\w.-]+=(?:"([^"\n]*)"|([^\s,;"]*))`)
)

// inCredentials finds the secret parts of a header's value such as "Basic dXNlcjpwYXNz" or "theme=dark; session=5f2b8e1c", whatever its scheme.
func (f *finder) inCredentials(value string) (hits []hit) {
	if match := schemeAndToken.FindStringSubmatchIndex(value); match != nil {
		return f.take(value, firstGroup(match[2:]), token, weak)
	}
	for _, match := range parameter.FindAllStringSubmatchIndex(value, -1) {
		hits = append(hits, f.take(value, firstGroup(match[2:]), token, faint)...)
	}
	return hits
}

// isBasicLogin reports whether base64 that follows a text holds a user's name and password, which need no header's name to mark them.
func isBasicLogin(before, decoded string) bool {
	const scheme = "basic "
	return strings.EqualFold(before[max(0, len(before)-len(scheme)):], scheme) && strings.Contains(decoded, ":") && !strings.HasPrefix(decoded, prefix)
}
