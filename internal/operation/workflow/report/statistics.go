package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Statistics sums up every run of one step.
type Statistics struct {
	RunCount    int             `json:"run_count"`
	FailedCount int             `json:"failed_count"`
	Failures    []*FailureGroup `json:"failures,omitempty"`
	// Percentiles has each thing that the step measured, such as duration_ms, over the runs that measured it.
	Percentiles map[string]Percentiles `json:"percentiles,omitempty"`

	histograms map[string]*histogram
	totalMS    float64
}

// FailureGroup is the failures of a step that have the same reason, check and ATT error code. The message is that of
// the first.
type FailureGroup struct {
	Reason         ble.Reason `json:"reason"`
	Check          string     `json:"check,omitempty"`
	Message        string     `json:"message"`
	Count          int        `json:"count"`
	FirstRound     int        `json:"first_round,omitempty"`
	FirstIteration []int      `json:"first_iteration,omitempty"`
	attCode        byte
}

func (g *FailureGroup) String() string {
	return fmt.Sprintf("%s, first in %s: %s",
		judge.Plural(g.Count, "failure"), when(g.FirstRound, g.FirstIteration), g.Message)
}

// Percentiles describes the values of one measurement. Min and Max are exact, and the rest have three significant digits.
type Percentiles struct {
	Count int     `json:"count"`
	Min   float64 `json:"min"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"p90"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

// PercentileNames names what Percentiles.Values returns.
var PercentileNames = []string{"min", "p50", "p90", "p95", "p99", "max"}

// Values lists the figures from the least to the greatest.
func (p Percentiles) Values() []float64 { return []float64{p.Min, p.P50, p.P90, p.P95, p.P99, p.Max} }

// add counts a run, and reports whether it has failed in a new way.
func (s *Statistics) add(run *StepResult) (isNewFailure bool) {
	s.RunCount++
	s.totalMS += run.Measures["duration_ms"]
	if s.histograms == nil {
		s.histograms = map[string]*histogram{}
	}
	for name, value := range run.Measures {
		if s.histograms[name] == nil {
			s.histograms[name] = &histogram{counts: map[float64]int{}, least: value, greatest: value}
		}
		s.histograms[name].add(value)
	}
	if run.OK {
		return false
	}
	s.FailedCount++
	code, _ := run.failure.ATTCode()
	group := lists.First(s.Failures, func(g *FailureGroup) bool {
		return g.Reason == run.Reason && g.Check == run.Check && g.attCode == code
	})
	if group != nil {
		group.Count++
		return false
	}
	const longestMessage = 300
	s.Failures = append(s.Failures, &FailureGroup{
		Reason: run.Reason, Check: run.Check, Message: clip(run.Message, longestMessage), attCode: code,
		Count: 1, FirstRound: run.Round, FirstIteration: run.Iteration,
	})
	return true
}

func (s *Statistics) finish() {
	s.Percentiles = map[string]Percentiles{}
	for name, h := range s.histograms {
		s.Percentiles[name] = h.percentiles()
	}
}

// histogram counts values to three significant digits, so it has at most 900 entries for each power of ten.
type histogram struct {
	counts          map[float64]int
	total           int
	least, greatest float64
}

func (h *histogram) add(value float64) {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64) // it parses what it has formatted
	h.counts[rounded]++
	h.total++
	h.least, h.greatest = min(h.least, value), max(h.greatest, value)
}

func (h *histogram) percentiles() Percentiles {
	values := slices.Sorted(maps.Keys(h.counts))
	// at returns the least value that is not below that share of them all.
	at := func(percent float64) float64 {
		left := int(math.Ceil(float64(h.total) * percent / 100))
		for _, value := range values {
			left -= h.counts[value]
			if left <= 0 {
				return min(max(value, h.least), h.greatest)
			}
		}
		return h.greatest
	}
	return Percentiles{h.total, h.least, at(50), at(90), at(95), at(99), h.greatest}
}
