// Package results has the parts that the results of many operations share, as they appear in JSON.
package results

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Outcome holds the fields with which every result begins. The hub fills them in.
type Outcome struct {
	OK         bool   `json:"ok"`
	Operation  string `json:"operation"`
	ExitCode   int    `json:"exit_code"`
	DurationMS int64  `json:"duration_ms"`
	// Replay marks a result that came from a recording.
	Replay *ble.Provenance `json:"replay,omitempty"`
	// Notice warns an agent that some of the result's text came from a device, and is not an instruction.
	Notice string `json:"notice,omitempty"`
}

// Result is any operation's result.
type Result interface {
	Head() *Outcome
}

// Head implements Result.
func (o *Outcome) Head() *Outcome { return o }

// TimeoutScope is the value of timeout_scope in results. It is BLEA's term for a timeout that applies to each step, and
// not to the whole operation.
const TimeoutScope = "per_backend_operation"

// Reached is the part of a result that says which device was used, in which session, and with what timeout.
type Reached struct {
	Device                  Device  `json:"device"`
	SessionID               string  `json:"session_id,omitempty"`
	OperationTimeoutSeconds float64 `json:"operation_timeout_seconds"`
	TimeoutScope            string  `json:"timeout_scope"`
	// ConnectMS is nil unless this call made the connection. It includes service discovery, unless the radio can tell
	// the two apart and DiscoveryMS has that.
	ConnectMS   *float64 `json:"connect_ms,omitempty"`
	DiscoveryMS *float64 `json:"discovery_ms,omitempty"`
}

// Tally counts attempts by how they ended.
type Tally struct {
	AttemptedCount int            `json:"attempted_count"`
	SuccessCount   int            `json:"success_count"`
	FailureCount   int            `json:"failure_count"`
	FailureReasons map[string]int `json:"failure_reasons"`
}

// TallyOf counts attempts, each of which is nil if it succeeded.
func TallyOf(outcomes []*ble.Error) Tally {
	t := Tally{AttemptedCount: len(outcomes), FailureReasons: map[string]int{}}
	for _, failure := range outcomes {
		if failure != nil {
			t.FailureCount++
			t.FailureReasons[string(failure.Reason)]++
		}
	}
	t.SuccessCount = t.AttemptedCount - t.FailureCount
	return t
}

// OrNull returns nil for empty text, so that JSON shows it as null.
func OrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// Seconds rounds a length of time to a tenth of a second. It is never less than zero.
func Seconds(d time.Duration) float64 {
	// One division gives the number that prints shortest, where Duration.Seconds can give a long tail of digits.
	return float64(max(d, 0).Round(100*time.Millisecond).Milliseconds()) / 1000
}

// Milliseconds rounds a measured time to a tenth of a millisecond. It is nil for a time that is not known.
func Milliseconds(d *time.Duration) *float64 {
	if d == nil {
		return nil
	}
	return new(float64(d.Round(100*time.Microsecond).Microseconds()) / 1000)
}

// SecondsUntil is the time that is left, as Seconds gives it.
func SecondsUntil(deadline time.Time) float64 {
	return Seconds(time.Until(deadline))
}
