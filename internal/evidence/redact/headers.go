package redact

import (
	"regexp"
	"strings"
)

var (
	// schemeAndToken and parameters are the two forms of credentials in HTTP. A list of cookies has the second.
	schemeAndToken = regexp.MustCompile(`^[A-Za-z][\w-]*[ \t]+([^\s,;=]+=*)$`)
	parameters     = regexp.MustCompile(`^(?:[A-Za-z][\w-]*[ \t]+)?(?:` + parameterForm + `[,;]?[ \t]*)+$`)
	parameter      = regexp.MustCompile(parameterForm)
)

const parameterForm = `[\w.-]+=(?:"([^"\n]*)"|([^\s,;"]*))`

// inCredentials finds the secret parts of a header's value such as "Basic dXNlcjpwYXNz" or "theme=dark; session=5f2b8e1c", whatever its scheme.
func (f *finder) inCredentials(value string) (hits []hit) {
	if match := schemeAndToken.FindStringSubmatchIndex(value); match != nil {
		return f.take(value, firstGroup(match[2:]), token, weak)
	}
	if parameters.MatchString(value) {
		for _, match := range parameter.FindAllStringSubmatchIndex(value, -1) {
			hits = append(hits, f.take(value, firstGroup(match[2:]), token, faint)...)
		}
	}
	return hits
}

// isBasicLogin reports whether base64 that follows a text holds a user's name and password, which need no header's name to mark them.
func isBasicLogin(before, decoded string) bool {
	const scheme = "basic "
	return strings.EqualFold(before[max(0, len(before)-len(scheme)):], scheme) && strings.Contains(decoded, ":") && !strings.HasPrefix(decoded, prefix)
}
