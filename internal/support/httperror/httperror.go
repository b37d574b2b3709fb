// Package httperror gives our errors their HTTP status codes.
package httperror

import (
	"errors"
	"net/http"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Status is an HTTP status code in the form of an error. As the cause of a [ble.Error], it overrides the status that
// the error's reason would give.
type Status int

func (s Status) Error() string { return http.StatusText(int(s)) }

// New returns an error that is sent with the given status code.
func New(code int, reason ble.Reason, message, hint string) *ble.Error {
	return ble.Errorf(reason, "%s", message).WithHint("%s", hint).CausedBy(Status(code))
}

var statusOfReason = map[ble.Reason]int{
	ble.GuardDenied:       http.StatusForbidden,
	ble.PermissionDenied:  http.StatusForbidden,
	ble.ConfigError:       http.StatusBadRequest,
	ble.DeviceUnavailable: http.StatusServiceUnavailable,
	ble.Cancelled:         http.StatusServiceUnavailable,
	ble.Timeout:           http.StatusGatewayTimeout,
	ble.ProtocolError:     http.StatusBadGateway,
}

// StatusOf returns the status code to send with err: its own [Status] if it has one, or else the one for its reason.
func StatusOf(err error) int {
	if own, ok := errors.AsType[Status](err); ok {
		return int(own)
	}
	if code, ok := statusOfReason[ble.AsError(err).Reason]; ok {
		return code
	}
	return http.StatusInternalServerError
}
