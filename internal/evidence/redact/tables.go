package redact

import (
	"regexp"
	"strings"
)

// inTables finds the columns of CSV or Markdown whose heading names a secret.
func (f *finder) inTables(text string) (hits []hit) {
	for _, separator := range []string{",", "|", ";", "\t"} {
		// columns has the level of each heading of the table that is being read.
		var columns []level
		for line := range lines(text) {
			if strings.Count(line.in(text), separator)+1 != len(columns) {
				columns = f.headings(line.in(text), separator)
				continue
			}
			start := line.start
			for i, cell := range strings.Split(line.in(text), separator) {
				value := strings.Trim(cell, " \r\"`")
				at := start + strings.Index(cell, value)
				if !strings.Contains(value, " ") && strings.Trim(value, "-:") != "" {
					hits = append(hits, f.secretAt(text, span{at, at + len(value)}, password, columns[i])...)
				}
				start += len(cell) + 1
			}
		}
	}
	return hits
}

var (
	insertion = regexp.MustCompile(`(?i)\(([\w\s,"` + "`" + `]+)\)\s*values\s*((?:\((?:[^()']|'[^']*'|\([^()]*\))*\)[\s,]*)+)`)
	// sqlItem is one value of a row, with what ends it.
	sqlItem = regexp.MustCompile(`(?:\w+\((?:'([^']*)')?[^()]*\)|'([^']*)'|[^\s,()']+)\s*([,)])`)
)

// inInsertions finds the same in SQL's INSERT.
func (f *finder) inInsertions(text string) (hits []hit) {
	if !strings.Contains(text, "INSERT") && !strings.Contains(text, "insert") {
		return nil
	}
	for _, match := range insertion.FindAllStringSubmatchIndex(text, -1) {
		columns, column := strings.Split(text[match[2]:match[3]], ","), 0
		rows := text[match[4]:match[5]]
		for _, item := range sqlItem.FindAllStringSubmatchIndex(rows, -1) {
			if column < len(columns) {
				hits = append(hits, shifted(f.secretAt(rows, firstGroup(item[2:6]), password, f.levelOf(columns[column])), match[4])...)
			}
			column++
			if rows[item[6]] == ')' {
				column = 0
			}
		}
	}
	return hits
}

func (f *finder) headings(line, separator string) (columns []level) {
	if !strings.Contains(line, separator) {
		return nil
	}
	highest := none
	for cell := range strings.SplitSeq(line, separator) {
		name := strings.ReplaceAll(strings.Trim(cell, " \r\"*"), " ", "_")
		if name != "" && !only(name, isInName) || len(name) > 24 {
			return nil
		}
		columns = append(columns, min(f.levelOf(name), strong))
		highest = max(highest, f.levelOf(name))
	}
	if highest < strong {
		return nil
	}
	return columns
}
