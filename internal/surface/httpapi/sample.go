package httpapi

import (
	"net/http"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// demoMotor is the id of the motor among the devices of --radio demo.
const demoMotor = "C0:DE:00:00:00:04"

func (s *Server) showsDemoTo(r *endpoint.Request) bool {
	return s.isDemo && r.Who.Tenant == hub.DefaultTenant
}

// sampleResult says what became of the sample assistant's call.
type sampleResult struct {
	// Running is false if the call was refused, which has left a request for the owner.
	Running bool `json:"running"`
}

// playSample makes one call as an assistant would, with an agent's rights, so that a newcomer can see a request and a
// run before they have set one up. It reaches only the demo's made-up motor.
func (s *Server) playSample(r *endpoint.Request, _ struct{}) (sampleResult, error) {
	const longestSeconds = 60.0
	if !s.showsDemoTo(r) {
		return sampleResult{}, httperror.New(http.StatusNotFound, ble.ConfigError,
			"the sample assistant exists only in the demo", "Start Gattkeeper with --radio demo.")
	}
	h, release := s.tenants.Hold(hub.DefaultTenant)
	defer release()
	agent := hub.Caller{Credential: "sample", Name: "Sample assistant", Client: "demo", ResultBytes: restBudget}
	pulse := control.PulseRequest{HighPercent: access.DefaultMaxPercent, IntervalMS: 1000}
	pulse.Controlled = control.Controlled{Device: demoMotor, Timeout: hub.DefaultTimeout}
	pulse.Reason = "This is a sample. A real assistant says here what you asked it for."
	// It keeps to the limits that the owner has set. A device that is not on the list yet has the defaults.
	if list, err := admin.ListDevices.Run(r.Context(), h, agent, admin.ListDevicesRequest{}); err == nil {
		if i := slices.IndexFunc(
			list.Devices,
			func(d admin.RegisteredDevice) bool { return d.ID == demoMotor },
		); i >= 0 {
			pulse.HighPercent = list.Devices[i].MaxPercent
			pulse.DurationSeconds = new(min(longestSeconds, list.Devices[i].MaxDurationSeconds))
		}
	}
	agent.Tick = r.Tick
	_, err := control.Pulse.Run(r.Context(), h, agent, pulse)
	if err != nil && ble.AsError(err).Details["required_access"] != nil {
		return sampleResult{}, nil
	}
	return sampleResult{Running: err == nil}, err
}
