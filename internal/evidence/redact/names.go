package redact

import (
	"regexp"
	"slices"
	"strings"
)

// level says how sure it is that a place holds a secret.
type level int

const (
	none level = iota
	// faint is for a name such as "key", which mostly names a label. Only a value that looks generated is replaced.
	faint
	// weak is for a name such as "auth". A value is replaced unless it reads like a setting.
	weak
	// marked is for an entry under a name such as "passwords". A value is replaced unless it is short or ordinary.
	marked
	// strong is for a name such as "token". A value is replaced unless it is a common word or the name of something.
	strong
	// certain is for a name such as "password", and for a Secret's data. Any value is replaced.
	certain
)

var (
	passwordWords = wordList{
		endings: strings.Fields(`pass password passwd passphrase passcode passwort pwd`),
		whole:   setOf(`pw rootpw bindpw dbpw adminpw userpw masterauth userlist`),
	}
	secretWords = wordList{
		endings: strings.Fields(`secret token credential apikey accesskey secretkey privatekey authkey accountkey masterkey licensekey licencekey`),
		whole:   setOf(`cred psk mnemonic`),
	}
	weakWords    = setOf(`auth authorization bearer cookie salt pepper seed sig signature license licence pin otp totp jwt hmac pat community`)
	notPasswords = setOf(`bypass compass surpass encompass overpass`)
	// secretKeys come before "key" in the name of a secret one.
	secretKeys = setOf(`api access secret private encryption encrypt account signing sign master license licence app application auth client
		session shared preshared hmac jwt ssh deploy crypto cipher aes gossip unseal recovery subscription admin service webhook write`)
	// referenceWords come before a secret's word in the name of something else: existingSecret, proxy_pass, max_tokens.
	referenceWords = setOf(`existing pull proxy fastcgi uwsgi grpc scgi max min num public topology label use has is enable disable allow skip automount`)
	// attributeWords end the name of what is said about a secret: tokenPath, passwordLength.
	attributeWords = setOf(`name names namespace path paths file files filename dir ref refs from selector type types kind group version mode method
		length len size count ttl seconds minutes hours days duration timeout period interval lifetime expiry expiration expires age
		enabled disabled required optional policy format pattern rule enum properties description message config url uri endpoint
		host port server header field label labels annotation annotations env var prefix suffix algorithm encoding encryption
		plugin provider class store source strategy issuer audience audiences scope scopes user username login email role realm
		stdin authentication rotation regex database db dbname scheme protocol region driver engine sslmode schema validation status`)
	// valueFields are the fields that hold the value itself, as in password: {value: ...}.
	valueFields = setOf(`value values default plain plaintext cleartext text raw literal inline content data current previous old new <<`)
)

// wordList holds words by their endings, or whole. Their plurals count too.
type wordList struct {
	endings []string
	whole   map[string]bool
}

func (l wordList) has(word string) bool {
	singular := strings.TrimSuffix(word, "s")
	return l.whole[singular] || slices.ContainsFunc(l.endings, func(ending string) bool {
		return strings.HasSuffix(word, ending) || strings.HasSuffix(singular, ending)
	})
}

// wordsOf splits a name at punctuation, digits and changes of case.
func wordsOf(name string) (words []string) {
	for run := range runs(name, isLetter) {
		start := run.start
		for at := start + 1; at <= run.end; at++ {
			endsAcronym := at+2 < run.end && isLower(name[at+1])
			if at == run.end || isUpper(name[at]) && (isLower(name[at-1]) || endsAcronym) {
				words = append(words, strings.ToLower(name[start:at]))
				start = at
			}
		}
	}
	return words
}

func isAttribute(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && attributeWords[words[len(words)-1]]
}

// levelOfName says how likely a key, flag or variable of this name is to hold a secret. It goes by the last word that suggests one, and its neighbours.
func levelOfName(name string) level {
	words := wordsOf(name[strings.LastIndexByte(name, '/')+1:])
	for i, word := range slices.Backward(words) {
		before := ""
		if i > 0 {
			before = words[i-1]
		}
		found := levelOfWord(before, word)
		switch after := words[i+1:]; {
		case found == none:
			continue
		case referenceWords[before] && found != certain, word == "pass" && referenceWords[before]:
			return none
		case len(after) == 0:
			return found
		case word == "credential" && after[0] == "id":
			return none // The audit log has one in each line.
		case attributeWords[after[len(after)-1]]:
			// PASSWORD_DB is a password, and passwordFile is not.
			return levelOfOwner(found, after[len(after)-1])
		case found == certain:
			return strong
		}
		return min(found, weak)
	}
	return none
}

var ownerWords = setOf(`db database user server host login email store`)

func levelOfOwner(found level, last string) level {
	if ownerWords[last] && found >= strong {
		return weak
	}
	return none
}

func levelOfWord(before, word string) level {
	switch {
	case passwordWords.has(word) && !notPasswords[word]:
		return certain
	case secretWords.has(word):
		return strong
	case weakWords[word]:
		return weak
	case word != "key" && word != "keys":
		return none
	case secretKeys[before]:
		return strong
	case before == "" || before == "password" || before == "token":
		return faint
	}
	return weak
}

// notASecret matches a value that only refers to a secret, such as $VAR or var.x, or is the next flag of a command, or a duration.
var notASecret = regexp.MustCompile(`^(?:\$[A-Za-z_]+|\$[A-Z][A-Z_\d]*|\$\d|%\w|%\w+%|<[\w -]+>|[*xX.]+|[|>][-+\d]*|[{\[(]|\{\}|\[\]|!+[a-z]+|` +
	`(?:var|local|data|values|\.Values|module|each|self|os|process|[a-z]+_\w+\.[\w-]+)\.[\w.\[\]"'-]+|[a-zA-Z_.]+\((?:["'].*|[a-zA-Z_.]*\)?)|map\[.*|--[a-z][a-z-]+=.*|[\d.]+[nµm]?s|\d\d?)$`)

// accepts reports whether a value that stands in a place of this level is taken for a secret.
func (l level) accepts(value string, inScenario bool) bool {
	if l == none || value == "" || onOffWords[strings.ToLower(value)] || strings.HasPrefix(value, prefix) || notASecret.MatchString(value) {
		return false
	}
	isPath := strings.Contains(value, "/") && !strings.ContainsAny(value, " \n")
	if (isPath && (l < certain || strings.ContainsAny(value[:1], "/.~")) || value[0] == '-') && isWordlike(value) {
		return false
	}
	return l > weak || l.acceptsOnSuspicion(value, inScenario)
}

func (l level) acceptsOnSuspicion(value string, inScenario bool) bool {
	switch {
	case len(value) < wordLength || strings.ContainsAny(value, " \n"):
		return false
	case !inScenario:
		// Controllers log the keys of their queues, which are generated names.
		return isRandom(value) || l == weak && isGenerated(value) && !strings.ContainsAny(value, "/-")
	case l == faint:
		return isGenerated(value)
	}
	return !isPlain(value) && !measure.MatchString(value) || len(value) >= 16 && !strings.Contains(value, ".")
}

var settingKeys = setOf(`user username login database db dbname name namespace scheme protocol type mode region driver engine sslmode schema`)

// isSettingKey reports whether a key of a Secret says how to connect, and not with what.
func isSettingKey(key string) bool {
	words := wordsOf(key)
	return len(words) > 0 && settingKeys[words[len(words)-1]] && levelOfName(key) == none
}
