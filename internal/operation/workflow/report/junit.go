package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

type junitSuite struct {
	Name       string           `xml:"name,attr"`
	Tests      int              `xml:"tests,attr"`
	Failures   int              `xml:"failures,attr"`
	Errors     int              `xml:"errors,attr"`
	Skipped    int              `xml:"skipped,attr"`
	Time       string           `xml:"time,attr"`
	Properties *[]junitProperty `xml:"properties>property"`
	Cases      []junitCase      `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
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
		result = &Result{skipped: w.All()}
		start := &StepResult{ID: "(start)"}
		start.Fail(startErr)
		suite.add(start)
	}
	for _, step := range result.ran {
		suite.add(step)
	}
	for _, step := range result.skipped {
		suite.Skipped++
		suite.Cases = append(suite.Cases, junitCase{
			Name:    ble.CleanText(string(step.ID)),
			Class:   suite.Name,
			Time:    junitTime(0),
			Skipped: &junitProblem{Message: "not run, after an earlier failure"},
		})
	}
	if result.Soak != nil {
		suite.addProperty("round_count", float64(result.Soak.RoundCount))
		suite.addProperty("failed_round_count", float64(result.Soak.FailedRoundCount))
	}
	if result.interruption != nil {
		end := &StepResult{ID: "(end)"}
		end.Fail(result.interruption)
		suite.add(end)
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
	message := step.Message
	if statistics := step.Statistics; statistics != nil {
		c.Time = junitTime(int64(statistics.totalMS))
		c.Output = s.addStatistics(c.Name, statistics)
		message = fmt.Sprintf("%d of %d runs failed, first in %s: %s",
			statistics.FailedCount, statistics.RunCount, step.When(), message)
	}
	problem := func(lines ...string) *junitProblem {
		for i := range lines {
			lines[i] = ble.CleanText(lines[i])
		}
		return &junitProblem{step.Reason, ble.CleanText(message), strings.Join(lines, "\n")}
	}
	switch {
	case step.OK:
	case step.Reason == ble.AssertionFailed && step.Check == "":
		s.Failures++
		c.Failure = problem(step.Message)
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

func (s *junitSuite) addProperty(name string, value float64) {
	s.Properties = cmp.Or(s.Properties, &[]junitProperty{})
	*s.Properties = append(*s.Properties, junitProperty{name, strconv.FormatFloat(value, 'f', -1, 64)})
}

// addStatistics adds a step's figures to the suite's properties, for programs. It returns them as text, for people.
func (s *junitSuite) addStatistics(id string, statistics *Statistics) string {
	s.addProperty(id+".run_count", float64(statistics.RunCount))
	s.addProperty(id+".failed_count", float64(statistics.FailedCount))
	lines := []string{fmt.Sprintf("%s, %d failed", judge.Plural(statistics.RunCount, "run"), statistics.FailedCount)}
	for _, group := range statistics.Failures {
		lines = append(lines, ble.CleanText(group.String()))
	}
	for _, name := range slices.Sorted(maps.Keys(statistics.Percentiles)) {
		var figures []string
		for i, value := range statistics.Percentiles[name].Values() {
			s.addProperty(id+"."+name+"."+PercentileNames[i], value)
			figures = append(figures, PercentileNames[i]+" "+humanize.Ftoa(value))
		}
		lines = append(lines, name+": "+strings.Join(figures, ", "))
	}
	return strings.Join(lines, "\n")
}

func junitTime(milliseconds int64) string { return fmt.Sprintf("%.3f", float64(milliseconds)/1000) }
