package redact

import (
	"regexp"
	"strings"
)

var (
	query = regexp.MustCompile(`\?[\w.-]+=`)
	// portAndPath is what looks like a password in https://host:443/@user.
	portAndPath = regexp.MustCompile(`^\d{1,5}/`)
)

// inURLs finds passwords and tokens before the host. People do not escape them, so net/url would refuse many.
func (f *finder) inURLs(text string) (hits []hit) {
	start := 0
	for piece := range strings.SplitAfterSeq(text, "://") {
		if start > 0 {
			end := skip(piece, 0, func(c byte) bool { return !isSpace(c) && c != '"' })
			hits = append(hits, shifted(f.inUserinfo(piece[:end]), start)...)
			hits = append(hits, shifted(f.inWebhook(piece[:end]), start)...)
		}
		start += len(piece)
	}
	return hits
}

// inWebhook finds the part of a webhook's path that lets anyone post to it.
func (f *finder) inWebhook(address string) (hits []hit) {
	if !f.inScenario || !strings.Contains(address, "hook") {
		return nil
	}
	for part := range runs(address, func(c byte) bool { return isInWord(c) && c != '/' }) {
		if part.start > 0 && address[part.start-1] == '/' {
			hits = append(hits, f.secretAt(address, part, token, faint)...)
		}
	}
	return hits
}

func (f *finder) inUserinfo(address string) []hit {
	end := strings.LastIndexByte(address, '@')
	if end < 0 {
		return nil
	}
	if at := query.FindStringIndex(address); at != nil {
		end = strings.LastIndexByte(address[:at[0]], '@')
	}
	user, secret, hasPassword := strings.Cut(address[:max(0, end)], ":")
	if end < 0 || strings.Contains(user, "/") || portAndPath.MatchString(secret) && isWordlike(secret) {
		return nil
	}
	if !hasPassword {
		return f.secretAt(address, span{0, end}, token, weak)
	}
	return append(f.secretAt(address, span{len(user) + 1, end}, password, certain), f.secretAt(address, span{0, len(user)}, token, faint)...)
}

var (
	// Credentials in HTTP are a scheme with a token, or with parameters. A list of cookies is parameters too.
	schemeAndToken = regexp.MustCompile(`^[A-Za-z][\w-]*[ \t]+([^\s,;=]+=*)$`)
	parameter      = regexp.MustCompile(`[\w.-]+=(?:"([^"\n]*)"|([^\s,;"]*))`)
)

// inCredentials finds the secret parts of a header's value such as "Basic dXNlcjpwYXNz" or "theme=dark; session=5f2b8e1c", whatever its scheme.
func (f *finder) inCredentials(value string) (hits []hit) {
	if match := schemeAndToken.FindStringSubmatchIndex(value); match != nil {
		return f.secretAt(value, firstGroup(match[2:]), token, weak)
	}
	for _, match := range parameter.FindAllStringSubmatchIndex(value, -1) {
		hits = append(hits, f.secretAt(value, firstGroup(match[2:]), token, faint)...)
	}
	return hits
}

// isBasicLogin reports whether base64 that follows a text holds a user's name and password, which need no header's name to mark them.
func isBasicLogin(before, decoded string) bool {
	const scheme = "basic "
	return strings.EqualFold(before[max(0, len(before)-len(scheme)):], scheme) && strings.Contains(decoded, ":") && !strings.HasPrefix(decoded, prefix)
}
