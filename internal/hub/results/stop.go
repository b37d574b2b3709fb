package results

import (
	"cmp"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// StopReport is how stopping one device went.
type StopReport struct {
	// Device is empty if the journal's record cannot be read, and nothing shows which device it belongs to.
	Device string `json:"device"`
	Time   string `json:"time"`
	Reason string `json:"reason"`
	// Confirmed says that the stop frames were delivered. If not, Problem says why, and the device may be running.
	Confirmed bool   `json:"confirmed"`
	Problem   string `json:"problem,omitempty"`
	// Unacknowledged says that the radio accepted the stop frames, but the device has no way to acknowledge them.
	Unacknowledged bool `json:"unacknowledged,omitempty"`
	// LeftRunning says that nobody asked for this stop. It was owed by a process that has ended.
	LeftRunning bool `json:"-"`
}

// NewStopReport converts the safety core's report for use in a result.
func NewStopReport(r output.Report) StopReport {
	report := StopReport{
		Device:         r.Device,
		Time:           ble.Timestamp(r.At),
		Reason:         r.Cause.String(),
		Confirmed:      r.Problem == nil,
		Unacknowledged: r.Unacknowledged,
		LeftRunning:    r.Cause.Reason == output.LeftRunning,
	}
	if r.Problem != nil {
		report.Problem = ble.AsError(r.Problem).Message
	}
	return report
}

// FirstUnconfirmed is the error for the first stop that was not delivered. It is nil if they all were.
func FirstUnconfirmed(reports ...StopReport) *ble.Error {
	for _, r := range reports {
		if !r.Confirmed {
			return output.Unconfirmed(cmp.Or(r.Device, "a device"), r.Problem)
		}
	}
	return nil
}
