package redact

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// rule finds one kind of secret: what its groups match, or else the whole match.
// If it has a group called name, that decides whether the rest is a secret.
type rule struct {
	kind    string
	pattern *regexp.Regexp
	// keywords, in lower case, are the only places near which the pattern is tried.
	keywords []string
	// group, if set, is the one that holds the secret; entropy is the least that it must have.
	group   int
	entropy float64
	// suspicion is set for a pattern that ordinary text can match too. It is tried only on a scenario's own files.
	suspicion level
}

const (
	quotedValue = `"((?:[^"\\\n]|\\.)+)"|'((?:[^'\n]|'')+)'`
	anyValue    = `(?:` + quotedValue + `|([^\s"'\\;&|][^\s"'\\]*))`
	// sameCommand is the words between a command and its flag.
	sameCommand = `\b(?:[^\n|;&]|\\\n)*?`
	xmlValue    = `\s*(?:<!\[CDATA\[([^\]]+)\]\]>|([^<]+)</)`
)

func define(kind, pattern string, keywords ...string) rule {
	return rule{kind: kind, pattern: regexp.MustCompile(pattern), keywords: keywords}
}

func suspect(pattern string, keywords ...string) rule {
	r := define(password, pattern, keywords...)
	r.suspicion = weak
	return r
}

func formatRules() []rule {
	return []rule{
		define("private-key", `-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:((?:[^"-]|-[^-])+)-----END|\s*((?:[\w+/=]{16,}\s*)+))`, "private key"),
		define(kubeconfig, `client-(?:key|certificate)-data"?:[ \t]*"?([\w+/=]+)`, "-data"),
		define(token, `(?i)\bauthorization["']?[:= ]\s*\[?["']?(?:bearer|basic|token|apikey)[ \t]+([^\s"'\\,;]{4,})`, "authorization"),
		define(token, `\b[Bb]earer[ \t]+([\w.~+/=-]*[\dA-Z_.-][\w.~+/=-]{6,}|[\w.~+/=-]{6,}\d[\w.~+/=-]*|[a-z]{16,})`, "bearer"),
		define(token, `(?i)\bcookie["']?:[ \t]*["']?[\w.-]+=([^\s"';]{8,})`, "cookie"),
		suspect(`(?i)\b(?:authorization|cookie)["']?[: ][ \t]*["']?([^\n"']*[^\s"';])`, "authorization", "cookie"),
		define(password, `\w:([^\s"':]+)@(?:tcp|unix)\(|jdbc:oracle:\w+:\w+/([^\s"'@]+)@`, "@tcp(", "@unix(", "jdbc:oracle"),
		define(password, `(?i)\bidentified\s+(?:with\s+\w+\s+)?(?:by|as)\s+(?:password\s+)?(?:`+quotedValue+`|([^\s"';]+))`, "identified"),
		define(password, `(?m)\blogin\s+\S+\s+password\s+(\S+)|\bauth-pass[ \t]+\S+[ \t]+(\S+)`, "login", "auth-pass"),
		define(password, `(?i)\b(?:requirepass|masterauth)[ \t]+`+anyValue, "requirepass", "masterauth"),
		define(password, `(?i)\b(?:set)?user [\w-]+ (?:[^\s>]+ ){0,8}>([^\s"']+)(?: >([^\s"']+))?(?: >([^\s"']+))?`, " >"),
		define(password, `\{(?P<name>\w+),\s*(?:<<)?"([^"\n]+)"(?:>>)?\}`, `>>}`, `"}`),
		define(password, `(?m)(?:^|\s)[\w.*-]+:(?:\d{4,5}|\*):[\w*-]+:[\w.*-]+:(\S+)`, ":5432:", ":6432:", ":*:"),
		suspect(`(?i)\b(?:log-? ?(?:in|on)|sign-? ?in|creds?|credentials?|account|user(?:name)?)s?\b[^\n/]{0,40}?[\s:=][\w.@-]+(?: / |/|:)([^\s"'/:@,]+?)[.;)]?(?:[\s"',]|$)`,
			"login", "log in", "log-in", "logon", "sign in", "sign-in", "signin", "cred", "account", "user"),
		define(password, `\buser_\w+="([^"\n]+)"`, "loginmodule"),
		define(password, `(\$(?:apr1|2[abxy]|[156y]|argon2\w+)\$[\w./$=,+]{12,}|\{S?SHA\d*\}[\w+/=]{12,})`, "$apr1$", "$2", "$1$", "$5$", "$6$", "$y$", "$argon", "sha}"),
		define(password, `<(?P<name>[\w:.-]+)(?: [^<>]*)?>`+xmlValue, "</"),
		define(password, `\b(?:name|key)=["'](?P<name>[^"'\n]+)["'](?:[^<>]*?\bvalue=(?:`+quotedValue+`)|>\s*(?:<value>)?`+xmlValue+`)`, "value=", "</"),
		define(password, `\bvalue=(?:`+quotedValue+`)\s+(?:name|key)=["'](?P<name>[^"'\n]+)["']`, "value="),
		define(password, `<(?:name|key)>(?P<name>[^<]+)</\w+>\s*<(?:value|string)>`+xmlValue, "<value>", "<string>"),
		define(password, `(?i)\bname"?[ \t]*[:=][ \t]*["']?(?P<name>[\w.-]+)["']?,?[\s#]*"?value"?[ \t]*[:=][ \t]*(?:`+quotedValue+`|([^\s"'\\,}]+))`, "value:", `value"`, "value ="),
		define(password, `[(\[,]\s*["'](?P<name>-[\w.-]+)["']\s*,\s*(?:`+quotedValue+`)`, `"-`, `'-`),
		define(password, `\(\s*["'](?P<name>[\w.-]+)["']\s*,\s*(?:`+quotedValue+`)\s*[,)]`, `("`, `('`, `( '`, `( "`),
		define(password, `(?P<name>[\w.-]+)[ \t]*[:=][ \t]*(?:"""([^"]+)"""|'''([^']+)''')|(?i:\bpassword)\(\s*'([^'\n]+)'`, `"""`, `'''`, "password("),
	}
}

func commandRules() []rule {
	return []rule{
		define(password, `\b(?:redis|valkey|keydb)-cli`+sameCommand+`\s(?:-a|AUTH|auth)[ \t]+`+anyValue, "-cli"),
		define(password, `\b(?:mysql|mariadb)\w*`+sameCommand+`\s-p`+anyValue, "mysql", "mariadb"),
		define(password, `\b(?:sshpass|login|mongo\w*|cqlsh|cypher-shell|rabbitmqadmin)`+sameCommand+`\s-p[ \t]*`+anyValue, "sshpass", "login", "mongo", "cqlsh", "cypher-shell", "rabbitmqadmin"),
		define(password, `\b(?:sqlcmd|mosquitto_\w+|ipmitool)`+sameCommand+`\s-P[ \t]*`+anyValue, "sqlcmd", "mosquitto_", "ipmitool"),
		define(password, `(?P<name>--?[\w-]+)[ \t]*\\\r?\n\s*`+anyValue, "\\\n", "\\\r"),
		define(token, `\bvault (?:login|operator unseal)[ \t]+([^\s"'=-][^\s"'=]+)(?:\s|$)`, "vault "),
		define(password, `\bmc (?:alias set|config host add)[ \t]+\S+[ \t]+\S+[ \t]+\S+[ \t]+`+anyValue, "alias set", "host add"),
		define(password, `\b(?:smbclient|rpcclient|net ads)`+sameCommand+`\s(?:-U|--user)[ =]?["']?[\w.@\\/-]+%([^\s"']+)`, "smbclient", "rpcclient", "net ads"),
		define(password, `\b(?:sqlplus|expdp|impdp|rman)`+sameCommand+`\s["']?\w+/([^\s"'@/]+)(?:@|\s|$)`, "sqlplus", "expdp", "impdp", "rman "),
		define(password, `\b(?:un)?zip`+sameCommand+`\s-P[ \t]*`+anyValue, "zip "),
		define(password, `\b(?:7za?|rar|unrar)`+sameCommand+`\s-p`+anyValue, "7z ", "7za ", "rar "),
		define(password, `\bsnmp\w+`+sameCommand+`\s-[cAX][ \t]*`+anyValue, "snmp"),
		define(password, `\bcreateUser[ \t]+(?:\S+[ \t]+){1,3}?(?:MD5|SHA\S*)[ \t]+`+anyValue+`(?:[ \t]+(?:DES|AES)\S*[ \t]+`+anyValue+`)?`, "createuser"),
		define(password, `\bldap\w+`+sameCommand+`\s-w[ \t]+`+anyValue, "ldap"),
		define(password, `(?:\s-u[ \t]*|--(?:proxy-)?user[ =]|\bstats auth )["']?[A-Za-z][\w.@-]*:([^\s"']+)`, " -u", "-user", "stats auth"),
		define(password, `\b(?:add_user|change_password|htpasswd(?: -\w+)* -\w*b\w*(?: \S*[/.]\S+)?)[ \t]+\S+[ \t]+`+anyValue, "add_user", "change_password", "htpasswd"),
		define(password, `\becho (?:-n )?`+anyValue+`[ \t]*\|[^\n|]*(?:password-stdin|passwd)`, "echo "),
		define(SecretData, `\bcreate secret`+sameCommand+`--from-literal[ =]["']?[\w.-]+=`+anyValue, "create secret"),
		define(password, `--from-literal[ =]["']?[\w.-]+=["']?([^\s"']*\d[^\s"']*)`, "--from-literal"),
	}
}

func cloudRules() []rule {
	return []rule{
		define("cloud-account", `arn:aws[\w-]*:[\w-]*:[\w-]*:(\d{12})|\b(\d{12})\.dkr\.ecr`, "arn:aws", ".dkr.ecr"),
		define("cloud-account", `(?i)account[_-]?id["']?[ \t]*[:=][ \t]*["']?(\d{12})\b`, "accountid", "account_id", "account-id"),
		define("cloud-account", `(?i)subscription(?:s/|[_-]?id["']?[ \t]*[:=][ \t]*["']?)([0-9a-f-]{36})`, "subscription"),
		define("cloud-account", `@([a-z][a-z0-9-]{4,28})\.iam\.gserviceaccount\.com|\bprojects/([a-z][a-z0-9-]{4,28})/(?:zones|regions|locations|global)/`, "gserviceaccount", "projects/"),
		define("cloud-network", `\b(?:subnet|vpc|sg|eipalloc)-[0-9a-f]{8,17}\b`, "subnet-", "vpc-", "sg-", "eipalloc-"),
	}
}

// builtInRules starts with gitleaks' rules for the tokens of particular services.
// Its detector is not used: it lets a secret stay that matches an allowlist or is marked gitleaks:allow.
var builtInRules = sync.OnceValue(func() []rule {
	var published struct {
		Rules []struct {
			ID, Regex, Path string
			Keywords        []string
			SecretGroup     int
			Entropy         float64
		}
	}
	if _, err := toml.Decode(gitleaks.DefaultConfig, &published); err != nil {
		panic(err) // It is a constant, and any test of this package reads it.
	}
	var rules []rule
	for _, r := range published.Rules {
		// The general rules need gitleaks' lists of exceptions. The project's own stand in for them.
		general := r.ID == "generic-api-key" || r.ID == "private-key" || r.ID == "jwt-base64" || strings.HasPrefix(r.ID, "curl-")
		if !general && r.Path == "" && r.Regex != "" {
			rules = append(rules, rule{kind: r.ID, pattern: regexp.MustCompile(r.Regex), keywords: r.Keywords, group: r.SecretGroup, entropy: r.Entropy})
		}
	}
	return slices.Concat(rules, formatRules(), commandRules(), cloudRules())
})

// firstGroup returns the first of these pairs of offsets that matched something.
func firstGroup(pairs []int) span {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i] < pairs[i+1] {
			return span{pairs[i], pairs[i+1]}
		}
	}
	return span{}
}

func (f *finder) byRule(r *rule, text string) (hits []hit) {
	if r.suspicion > none && !f.inScenario {
		return nil
	}
	for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
		l := cmp.Or(r.suspicion, certain)
		if name := 2 * r.pattern.SubexpIndex("name"); name > 0 && r.kind == password && match[name] >= 0 {
			l = f.levelOf(text[match[name]:match[name+1]])
			match[name+1] = match[name]
		}
		if r.kind == password || r.kind == token || r.kind == SecretData || r.kind == kubeconfig {
			for i := 2; i < len(match); i += 2 {
				hits = append(hits, f.secretAt(text, firstGroup(match[i:i+2]), r.kind, l)...)
			}
			continue
		}
		at := cmp.Or(firstGroup(match[2*max(1, r.group):]), span{match[0], match[1]}).trimmed(text)
		if at.start < at.end && entropy(at.in(text)) >= r.entropy && !strings.HasPrefix(at.in(text), prefix) {
			hits = append(hits, hit{span: at, kind: r.kind, value: at.in(text), level: certain})
		}
	}
	return hits
}

func (f *finder) byPatterns(text string) (hits []hit) {
	for i := range f.patterns {
		hits = append(hits, f.byRule(&f.patterns[i], text)...)
	}
	return hits
}

func entropy(text string) (bits float64) {
	counts := map[rune]float64{}
	for _, c := range text {
		counts[c]++
	}
	for _, count := range counts {
		share := count / float64(len(text))
		bits -= share * math.Log2(share)
	}
	return bits
}
