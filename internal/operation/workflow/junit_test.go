package workflow_test

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/report"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

type suite struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
	Cases    []struct {
		Name    string  `xml:"name,attr"`
		Time    string  `xml:"time,attr"`
		Failure string  `xml:"failure"`
		Error   string  `xml:"error"`
		Skipped *string `xml:"skipped"`
		Output  string  `xml:"system-out"`
	} `xml:"testcase"`
	Properties []property `xml:"properties>property"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

func junitOf(t *testing.T, w *spec.Workflow, result *report.Result, startErr error) suite {
	text, err := report.JUnit(w, result, startErr)
	require.NoError(t, err)
	var parsed struct {
		Suite suite `xml:"testsuite"`
	}
	require.NoError(t, xml.Unmarshal(text, &parsed))
	return parsed.Suite
}

func TestJUnitHasEveryStepWhateverTheDeviceSent(t *testing.T) {
	inLab(t, func(t *testing.T, l *lab) {
		l.caller.ResultBytes = 0
		text := file(
			`{id: "<a\0\uffff>", `+listening+"duration: 1.5}",
			"{id: b, continue_on_failure: true, "+reads("ffe6", "equals_utf8: ok")+"}",
			"{id: c, action: read, characteristic: 2a00}",
			look,
		)
		got := junitOf(t, l.load(text), l.runFile(text), nil)
		require.Equal(t, []int{4, 1, 1, 1}, []int{got.Tests, got.Failures, got.Errors, got.Skipped})
		require.Equal(t, []string{"<a\ufffd>", "1.500"}, []string{got.Cases[0].Name, got.Cases[0].Time})
		require.Equal(
			t,
			"equals_utf8, in the step on line 6\nexpected: \"ok\"\nactual:   "+`"]]><a b=\"&\">\x00\x1b[2J\uffff\u202e"`,
			got.Cases[1].Failure,
		)
		require.Contains(t, got.Cases[2].Error, "no characteristic")
		require.NotNil(t, got.Cases[3].Skipped)
	})
}

func TestJUnitOfARunThatCouldNotStart(t *testing.T) {
	w, err := parse(file(look, sends("a")))
	require.NoError(t, err)
	got := junitOf(t, w, nil, ble.Errorf(ble.DeviceUnavailable, "no \x01device \xff"))
	require.Equal(t, []int{3, 0, 1, 2}, []int{got.Tests, got.Failures, got.Errors, got.Skipped})
	require.Contains(t, got.Cases[0].Error, "no device")
}
