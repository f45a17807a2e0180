package reports

import (
	"encoding/xml"
	"fmt"
	"math"
	"strings"
)

type junitReport struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	// Seconds is the sum over the cases. Some readers show NaN without it.
	Seconds float64 `xml:"time,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (r Results) junit() ([]byte, error) {
	var cases []junitCase
	for _, cell := range r.Cells {
		cases = append(cases, cell.junitCase())
	}
	if missing := r.Planned - len(r.Cells); missing > 0 {
		// Without this, the file of a killed run would read as a success.
		text := fmt.Sprintf("%d of %d cells did not run", missing, r.Planned)
		problem := &junitMessage{Message: text, Text: text} // GitLab shows only the text.
		cases = append(cases, junitCase{Class: "kuberepro", Name: "the run is complete", Error: problem})
	}
	report := junitReport{junitCounts: countCases(cases)}
	for _, suite := range groupBy(cases, func(c junitCase) string { return c.Class }) {
		report.Suites = append(report.Suites, junitSuite{suite[0].Class, countCases(suite), suite})
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(encoded) + "\n"), err
}

func countCases(cases []junitCase) (c junitCounts) {
	for _, test := range cases {
		c.Tests++
		c.Seconds = math.Round((c.Seconds+test.Seconds)*1000) / 1000
		switch {
		case test.Failure != nil:
			c.Failures++
		case test.Error != nil:
			c.Errors++
		case test.Skipped != nil:
			c.Skipped++
		}
	}
	return c
}

func (c Cell) junitCase() junitCase {
	test := junitCase{
		Class: c.Scenario, Name: c.subject(nil), Seconds: c.Seconds,
		Output: fmt.Sprintf("%s: %s\nstand-ins: %s", c.Summary(), strings.Join(append([]string{c.Reason}, c.NotRun...), "\n"), strings.Join(c.StandIns, "; ")),
	}
	if c.IsControl() {
		test.Name += " (" + c.ID + ")" // A scenario may have several on the same versions.
	}
	message := &junitMessage{Message: c.Summary(), Text: c.Reason}
	switch {
	case c.Status == Fail:
		test.Failure = message
	case c.lacksAnswer():
		test.Error = message
	case c.Outcome == Skipped || c.Outcome == Unavailable:
		test.Skipped = message
	}
	return test
}
