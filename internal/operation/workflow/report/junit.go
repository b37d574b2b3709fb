package report

import (
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
}

type junitProblem struct {
	Type    ble.Reason `xml:"type,attr,omitempty"`
	Message string     `xml:"message,attr"`
	Text    string     `xml:",chardata"`
}

// JUnit returns a JUnit XML report of a run, with a test case for each step. If the run could not start, result is nil
// and startErr says why. In that case w need have only a name.
func JUnit(w *spec.Workflow, result *Result, startErr error) ([]byte, error) {
	suite := junitSuite{Name: ble.CleanText(string(w.Name))}
	if result == nil {
		result = &Result{}
		start := &StepResult{ID: "(start)"}
		start.Fail(startErr)
		suite.add(start)
	}
	for _, step := range result.ran {
		suite.add(step)
	}
	for _, step := range w.Steps[len(result.ran):] {
		suite.Skipped++
		suite.Cases = append(suite.Cases, junitCase{
			Name:    ble.CleanText(string(step.ID)),
			Class:   suite.Name,
			Time:    junitTime(0),
			Skipped: &junitProblem{Message: "not run, after an earlier failure"},
		})
	}
	suite.Tests = len(suite.Cases)
	suite.Time = junitTime(result.DurationMS)
	// encoding/xml replaces any character that XML cannot hold.
	report, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, report), err
}

func (s *junitSuite) add(step *StepResult) {
	c := junitCase{Name: ble.CleanText(step.ID), Class: s.Name, Time: junitTime(step.DurationMS)}
	problem := func(lines ...string) *junitProblem {
		for i := range lines {
			lines[i] = ble.CleanText(lines[i])
		}
		return &junitProblem{step.Reason, ble.CleanText(step.Message), strings.Join(lines, "\n")}
	}
	switch {
	case step.OK:
	case step.Reason == ble.AssertionFailed:
		s.Failures++
		c.Failure = problem(
			fmt.Sprintf("%s, in the step on line %d", step.Check, step.Line),
			"expected: "+step.Expected,
			"actual:   "+step.Actual,
		)
	default:
		s.Errors++
		c.Error = problem(step.Message, "hint: "+step.Hint)
	}
	s.Cases = append(s.Cases, c)
}

func junitTime(milliseconds int64) string { return fmt.Sprintf("%.3f", float64(milliseconds)/1000) }
