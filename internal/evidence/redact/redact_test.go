package redact

import (
	"encoding/base64"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

func cleaned(text string) string {
	r, _ := New()
	r.Learn("scenario/file.yaml", []byte(text))
	return r.CleanFile("", "scenario/file.yaml", text)
}

func TestSecretsAreReplacedAndTheRestIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"password: hunter22\nnote: hunter22 again":                      "password: redacted-password-1\nnote: redacted-password-1 again",
		`{"name":"X_TOKEN","value":"two words"}`:                        `{"name":"X_TOKEN","value":"redacted-password-1"}`,
		"- --password\n- abcd\n- abcde":                                 "- --password\n- redacted-password-1\n- abcde",
		"redis://:p%40ssw0rd@host p@ssw0rd":                             "redis://:redacted-password-1@host redacted-password-2",
		"kind: Secret\ndata: {a: c3dvcmRmaXNo}":                         "kind: Secret\ndata: {a: " + base64.StdEncoding.EncodeToString([]byte("redacted-secret-data-1")) + "}",
		"password: |\n  hunter22\nmode: x":                              "password: |\n  redacted-password-1\nmode: x",
		"{value: hunter22, name: DB_PASSWORD}":                          "{value: redacted-password-1, name: DB_PASSWORD}",
		"password = ab;cdefg":                                           "password = redacted-password-1",
		"postgres://u:p@ssw0rd@db/x":                                    "postgres://u:redacted-password-1@db/x",
		"<password>hunter22</password>":                                 "<password>redacted-password-1</password>",
		"requirepass hunter22":                                          "requirepass redacted-password-1",
		"mysql -uroot -phunter22":                                       "mysql -uroot -predacted-password-1",
		"mysql -uroot -pZq17fakeW7x":                                    "mysql -uroot -predacted-password-1",
		"root:hunter22@tcp(db:3306)/x":                                  "root:redacted-password-1@tcp(db:3306)/x",
		"kind: Secret\ndata:\n  a: |\n    //4AAQID\n    BAUGBwgJ\nb: c": "kind: Secret\ndata:\n  a: |\n    cmVkYWN0ZWQtc2VjcmV0LWRhdGEtMQ==\nb: c",
		"secretName: db-login":                                          "",
		`"serviceAccountToken":{"path":"token"}`:                        "",
		"automountServiceAccountToken: false":                           "",
		"password: ${{ values.password }}":                              "",
		"password = var.password":                                       "",
		"token: /var/run/secrets/kubernetes.io/token":                   "",
		"--password --verbose":                                          "",
		"kind: Secret\nstringData: {user: default}\nnamespace: default": "kind: Secret\nstringData: {user: redacted-secret-data-1}\nnamespace: default",
		"https://example.invalid:6443/api?user=a@b.cd":                  "",
	} {
		if want == "" {
			want = text
		}
		if got := cleaned(text); got != want {
			t.Errorf("%q became %q; want %q", text, got, want)
		}
	}
}

func TestAKnownValueGoesInEveryEncoding(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(3, 4)), []rune(`abcXYZ019 "'\<&/+=%é`)
	for range 200 {
		value := "Trace4711"
		for range random.IntN(20) {
			value += string(alphabet[random.IntN(len(alphabet))])
		}
		r, _ := New()
		r.Add(SecretData, value)
		for _, text := range []string{value, url.QueryEscape(value), escapeJSON(escapeJSON(value, true), false), escapeJSON(url.PathEscape(value), true)} {
			if got := r.Clean("a " + text + " b"); strings.Contains(got, "Trace") || r.Clean(got) != got {
				t.Fatalf("%q as %q became %q", value, text, got)
			}
		}
		got := r.Clean(base64.StdEncoding.EncodeToString([]byte("user:" + value)))
		if decoded, err := base64.StdEncoding.DecodeString(got); err != nil || strings.TrimSpace(string(decoded)) != "user:redacted-secret-data-1" {
			t.Fatalf("%q in base64 became %q", value, decoded)
		}
	}
}

func TestALogKeepsItsLineNumbers(t *testing.T) {
	body := strings.Repeat("MIIC/DCCAeSgAwIBAgIQb3Zx8Kq1Lm9Pw2Rt5Yv7ANBgkqhkiG9w0BAQsFADAYMR\n", 18)
	for _, label := range []string{"CERTIFICATE", "EC PRIVATE" + " KEY"} {
		pem := "-----BEGIN " + label + "-----\n" + body + "-----END " + label + "-----\n"
		r, _ := New()
		r.AddEntry("ca-cert.pem", pem)
		log := "using:\n" + pem + "ready\n"
		got := r.CleanFile("", "logs/istiod.log", log)
		if strings.Contains(got, "MIIC") || strings.Count(got, "\n") != strings.Count(log, "\n") || !strings.HasSuffix(got, "\nready\n") {
			t.Errorf("got %q", got)
		}
	}
}
