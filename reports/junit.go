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
	var report junitReport
	for _, cells := range groupBy(r.Cells, func(c Cell) string { return c.Scenario }) {
		suite := junitSuite{Name: cells[0].Scenario}
		for _, cell := range cells {
			suite.Cases = append(suite.Cases, cell.junitCase())
		}
		report.add(suite)
	}
	if missing := r.Planned - len(r.Cells); missing > 0 {
		// Without this, the file of a killed run would read as a success.
		text := fmt.Sprintf("%d of %d cells did not run", missing, r.Planned)
		problem := &junitMessage{Message: text, Text: text} // GitLab shows only the text.
		report.add(junitSuite{Name: "kuberepro", Cases: []junitCase{{Class: "kuberepro", Name: "the run is complete", Error: problem}}})
	}
	encoded, err := xml.MarshalIndent(report, "", "  ")
	return []byte(xml.Header + string(encoded) + "\n"), err
}

func (r *junitReport) add(suite junitSuite) {
	for _, test := range suite.Cases {
		suite.count(test)
		r.count(test)
	}
	r.Suites = append(r.Suites, suite)
}

func (c *junitCounts) count(test junitCase) {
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
