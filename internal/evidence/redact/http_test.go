package redact

import (
	"fmt"
	"strings"
	"testing"
)

func TestCredentialsInAHeaderGoWhateverTheirScheme(t *testing.T) {
	places := []string{
		"httpHeaders:\n- name: %s\n  value: '%s'\n", "headers: {%s: '%s'}", "headers:\n  %s: ['%s']", `a: '{"%s": ["%s"]}'`,
		"command: [curl, -H, '%s: %s', db]", "run: |\n  curl -H '%s: %s' db\n", "conf: |\n  proxy_set_header %s '%s';\n",
	}
	for value, names := range map[string][]string{
		"Basic " + padded.encode("bot:wombat77"):           {"Authorization", "Proxy-Authorization", "authorization", "X-Upstream"},
		"basic " + padded.encode("wombat:x"):               {"Authorization"},
		"Token wombat77x9":                                 {"Authorization"},
		"SSWS 00wombat-7Qx_9":                              {"Authorization", "X-Forwarded-Authorization"},
		"Splunk wombat77-70f5-8904":                        {"Authorization"},
		"Digest username=bot, nc=1, response=wombat77a9f0": {"Authorization"},
		"theme=dark; session=wombat77a9f0; lang=en":        {"Cookie"},
		"a=b; id=wombat77a9f0; Path=/; HttpOnly":           {"Set-Cookie"},
	} {
		for _, name := range names {
			for _, scope := range places {
				text := fmt.Sprintf(scope, name, value)
				got := cleaned(text)
				for _, inner := range encodedTexts(got) {
					got += "\n" + inner.text
				}
				if scheme, _, _ := strings.Cut(value, " "); strings.Contains(got, "wombat") || !strings.Contains(got, scheme) {
					t.Errorf("%q became %q", text, got)
				}
			}
		}
	}
	for _, text := range []string{"auth: basic authentication", "note: Authorization failed for everyone", "cookie: a=b; lang=english", "plan: Basic configuration"} {
		if got := cleaned(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}
