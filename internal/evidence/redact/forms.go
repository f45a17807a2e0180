package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// longMatch is as much of a value as must match for it to count. It keeps the search linear.
const longMatch = 1024

// form is one way of writing a known secret.
type form struct {
	text string
	// hit is what a match of the text yields, without its span.
	hit hit
	// alone is set for a form that counts only as a whole word.
	alone bool
}

// forms finds every form of the known secrets in one pass over a text.
type forms struct {
	// all is sorted by text once it is complete. Of equal texts, the one that was added first wins.
	all []form
	// starts rules out most offsets by their first two bytes.
	starts [1 << 16]bool
}

// known returns the forms of the secrets found so far, and builds them if need be.
func (r *Redactor) known() *forms {
	if r.forms != nil {
		return r.forms
	}
	r.forms = &forms{}
	values := slices.Sorted(maps.Keys(r.kinds))
	for _, value := range values {
		if kind := r.kinds[value]; kind == SecretData || r.replacesEverywhere(kind, value) {
			r.forms.addBase64(kind, value)
		}
	}
	// A value as it is written comes before another's encoding that reads the same.
	values = slices.DeleteFunc(values, func(value string) bool { return !r.replacesEverywhere(r.kinds[value], value) })
	for _, value := range values {
		r.forms.addText(trim(value), r.kinds[value], value)
	}
	for _, value := range values {
		r.forms.addSpellings(r.kinds[value], value)
	}
	slices.SortStableFunc(r.forms.all, func(a, b form) int { return strings.Compare(a.text, b.text) })
	return r.forms
}

// addBase64 adds all of a value in base64, unless that reads as a word.
func (f *forms) addBase64(kind, value string) {
	if text := padded.encode(value); !only(text, isLetter) || !isWordlike(text) {
		f.add(text, encodedHit(span{}, padded, value, kind, certain), true)
	}
}

func (f *forms) addText(text, kind, value string) {
	plain := trim(value)
	alone := len(plain) < wordLength || len(plain) < 16 && (only(plain, isLetter) || only(plain, isDigit))
	f.add(text, hit{kind: kind, value: value, level: certain}, alone)
}

func (f *forms) addSpellings(kind, value string) {
	// The line break at the end of a value also ends its line in a file, and has to stay.
	value = trim(value)
	for _, text := range spellings(value) {
		f.addText(text, kind, value)
	}
	if len(value) < wordLength {
		return
	}
	// Inside a longer base64 text the value starts at one of three offsets, and its ends mix with their neighbours.
	for offset := range 3 {
		middle := []byte(value[offset:][:(len(value)-offset)/3*3])
		found := encodedHit(span{}, partOfBase64, value, kind, marked)
		f.add(base64.StdEncoding.EncodeToString(middle), found, false)
		f.add(base64.URLEncoding.EncodeToString(middle), found, false)
	}
}

func spellings(value string) []string {
	all := []string{value}
	if !only(value, isAlphanumeric) {
		all = escaped(value)
	}
	if len(value) >= wordLength {
		inHex := hex.EncodeToString([]byte(value))
		all = append(all, inHex, strings.ToUpper(inHex), strings.Trim(fmt.Sprintf("%d", []byte(value)), "[]"))
	}
	if isGenerated(value) {
		all = append(all, strings.ToLower(value), strings.ToUpper(value))
	}
	return all
}

func escaped(value string) []string {
	all := []string{
		value, url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"),
		strings.TrimPrefix(url.UserPassword("", value).String(), ":"), strings.ReplaceAll(value, "'", "''"), strings.ReplaceAll(value, "'", `'"'"'`),
		html.EscapeString(value), strings.Join(strings.Fields(value), " "),
	}
	// An audit log holds JSON inside JSON inside JSON.
	for level, depth := slices.Clone(all), 0; depth < 3; depth++ {
		var next []string
		for _, text := range slices.Compact(slices.Sorted(slices.Values(level))) {
			next = append(next, escapeJSON(text, true), escapeJSON(text, false), unquote(strconv.Quote(text)))
		}
		level = next
		all = append(all, level...)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func unquote(quoted string) string { return quoted[1 : len(quoted)-1] }

func escapeJSON(text string, html bool) string {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(html)
	_ = encoder.Encode(text) // Any string can be encoded.
	return unquote(strings.TrimSpace(buffer.String()))
}

func sharedLength(a, b string) int {
	length := 0
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}

func (f *forms) add(text string, h hit, alone bool) {
	f.all = append(f.all, form{text, h, alone})
	if len(text) > 1 {
		f.starts[int(text[0])<<8|int(text[1])] = true
	}
	for second := 0; len(text) == 1 && second < 256; second++ {
		f.starts[int(text[0])<<8|second] = true
	}
}

var placeholderAtStart = regexp.MustCompile(`^` + prefix + `[a-z][a-z0-9-]*?-\d+`)

// find returns the places of the values in a text. A nil forms knows none.
func (f *forms) find(text string) (hits []hit) {
	for at := 0; f != nil && at < len(text); at++ {
		if text[at] == prefix[0] && strings.HasPrefix(text[at:], prefix) {
			if length := len(placeholderAtStart.FindString(text[at:min(len(text), at+80)])); length > 0 {
				at += length - 1
				continue
			}
		}
		if !f.starts[int(text[at])<<8|int(text[min(at+1, len(text)-1)])] {
			continue
		}
		if found, end := f.longestAt(text, at); found != nil {
			hits = append(hits, found.hit)
			hits[len(hits)-1].span = span{at, end}
			at = end - 1
		}
	}
	return hits
}

// longestAt returns the longest form that the text has at start, or nil.
func (f *forms) longestAt(text string, start int) (found *form, end int) {
	for rest := text[start:]; rest != ""; {
		i, _ := slices.BinarySearchFunc(f.all, rest, func(one form, rest string) int { return strings.Compare(one.text, rest) })
		for j := i; j < len(f.all) && f.all[j].text == rest; j++ {
			if !f.all[j].alone || standsAlone(text, start, start+len(rest)) {
				return &f.all[j], start + len(rest)
			}
		}
		// The forms that have most in common with the text are its neighbours in the order.
		for j := max(0, i-1); j < min(i+1, len(f.all)); j++ {
			if shared := sharedLength(f.all[j].text, rest); shared >= longMatch && start+shared > end {
				found, end = &f.all[j], start+shared
			}
		}
		if i == 0 {
			break
		}
		rest = rest[:sharedLength(f.all[i-1].text, rest)]
	}
	return found, end
}

func standsAlone(text string, start, end int) bool {
	afterEscape := start > 1 && text[start-2] == '\\' || start > 2 && text[start-3] == '%'
	return (start == 0 || afterEscape || !isAlphanumeric(text[start-1])) && (end == len(text) || !isAlphanumeric(text[end]))
}
