// Package relay reaches devices through bridges: browser tabs and gateways, each on one
// WebSocket. docs/relay-protocol.md is the protocol. A bridge is not trusted.
package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// What a bridge can do beyond the base, as its hello lists them.
const (
	Discovery = "discovery"
	Scanning  = "scanning"
	Pairing   = "pairing"
	Batches   = "batches"
	// Programs counts only with Lease.
	Programs = "programs"
	Lease    = "lease"
	Stop     = "stop"
	Signals  = "signals"
	Events   = "events"
)

// The times that both ends keep to.
const (
	CommandDeadline = 10 * time.Second
	LeaseLength     = 3 * time.Second
	RenewEvery      = time.Second
	PingEvery       = 20 * time.Second
	// LatestEvery is the least time between two values of a subscription in the mode latest.
	LatestEvery = 500 * time.Millisecond
	BatchEvery  = 50 * time.Millisecond
)

// The modes of a subscription.
const (
	Latest = "latest"
	All    = "all"
)

// Message is any message, in either direction. Its type says which fields count.
type Message struct {
	Type          string `json:"type"`
	CorrelationID string `json:"correlationId,omitempty"`
	DeviceID      string `json:"deviceId,omitempty"`

	Service        ble.UUID `json:"service,omitzero"`
	Characteristic ble.UUID `json:"characteristic,omitzero"`
	Descriptor     ble.UUID `json:"descriptor,omitzero"`
	Ref            uint64   `json:"ref,omitempty"`
	Hex            *ble.Hex `json:"hex,omitempty"`
	Response       *bool    `json:"response,omitempty"`
	Mode           string   `json:"mode,omitempty"`

	OK *bool `json:"ok,omitempty"`
	Failure

	Devices   []Device `json:"devices,omitempty"`
	Features  []string `json:"features,omitempty"`
	Limits    Limits   `json:"limits,omitzero"`
	Name      string   `json:"name,omitempty"`
	Connected *bool    `json:"connected,omitempty"`
	Table     *Table   `json:"table,omitempty"`
	MTU       int      `json:"mtu,omitempty"`
	Values    []Value  `json:"values,omitempty"`

	At        Instant `json:"at,omitempty"`
	TS        Instant `json:"ts,omitempty"`
	ExpiresAt Instant `json:"expiresAt,omitempty"`

	ProgramID      string           `json:"programId,omitempty"`
	Programs       []string         `json:"programs,omitempty"`
	Program        *program.Program `json:"program,omitempty"`
	Frames         []program.Frame  `json:"frames,omitempty"`
	GapMS          float64          `json:"gapMs,omitempty"`
	Demand         program.Demand   `json:"demand,omitzero"`
	Why            program.Ending   `json:"why,omitempty"`
	Unacknowledged bool             `json:"unacknowledged,omitempty"`

	Passkey string            `json:"passkey,omitempty"`
	Method  ble.PairingMethod `json:"method,omitempty"`
	Paired  bool              `json:"paired,omitempty"`
}

// Limits are a bridge's own, on what moves or heats. They hold whatever the server's owner grants. Nil or zero is none.
type Limits struct {
	MaxPercent      *float64 `json:"maxPercent,omitempty"`
	MaxDurationMS   float64  `json:"maxDurationMs,omitempty"`
	MaxContinuousMS float64  `json:"maxContinuousMs,omitempty"`
}

// Instant is milliseconds on the bridge's own clock. Anything but a number is no time at all.
type Instant float64

// UnmarshalJSON implements json.Unmarshaler.
func (i *Instant) UnmarshalJSON(text []byte) error {
	_ = json.Unmarshal(text, (*float64)(i)) // the base protocol leaves the form of ts open
	return nil
}

// InstantOf is t on a clock that counts from zero.
func InstantOf(t, zero time.Time) Instant { return Instant(t.Sub(zero).Seconds() * 1000) }

// Device is one in a hello or an advertisement.
type Device struct {
	ID       string     `json:"id"`
	Name     string     `json:"name,omitempty"`
	Services []ble.UUID `json:"services,omitempty"`
	// Connected is true if a hello leaves it out.
	Connected        *bool                `json:"connected,omitempty"`
	RSSI             *int                 `json:"rssi,omitempty"`
	TxPower          *int                 `json:"txPower,omitempty"`
	ManufacturerData map[uint16]ble.Hex   `json:"manufacturerData,omitempty"`
	ServiceData      map[ble.UUID]ble.Hex `json:"serviceData,omitempty"`
	Paired           bool                 `json:"paired,omitempty"`
	// RegisteredAs is its id within the tenant, in a welcome.
	RegisteredAs string `json:"registeredAs,omitempty"`
	// Via is believed only from a RemoteRadio.
	Via string `json:"via,omitempty"`
}

// DeviceOf is how a bridge sends what it has heard.
func DeviceOf(adv ble.Advertisement) Device {
	return Device{
		ID: adv.ID, Name: cmp.Or(adv.Name, adv.SystemName), Services: adv.ServiceUUIDs[:min(len(adv.ServiceUUIDs), maxServices)], Connected: &adv.Connected, RSSI: adv.RSSI, TxPower: adv.TxPower,
		ManufacturerData: recast[ble.Hex](adv.ManufacturerData), ServiceData: recast[ble.Hex](adv.ServiceData), Paired: adv.Paired, Via: adv.Via,
	}
}

func recast[To, From ~[]byte, K comparable](from map[K]From) map[K]To {
	to := make(map[K]To, len(from))
	for key, value := range from {
		to[key] = To(value)
	}
	return to
}

// Value is one of a batch. Dropped counts those of the same characteristic that were lost just before it.
type Value struct {
	Ref     uint64  `json:"ref"`
	Hex     ble.Hex `json:"hex"`
	TS      Instant `json:"ts"`
	Dropped int     `json:"dropped,omitempty"`
}

// Failure is why a command failed. The base protocol has only Error.
type Failure struct {
	Error    string     `json:"error,omitempty"`
	Reason   ble.Reason `json:"reason,omitempty"`
	Cause    string     `json:"cause,omitempty"`
	ATTError byte       `json:"attError,omitempty"`
	// Whole is believed only from a RemoteRadio.
	Whole *ble.Error `json:"whole,omitempty"`
}

// The causes that the server acts on.
const (
	causeLink    = "link"
	causeTable   = "table"
	causeStopped = "stopped"
)

var causes = map[string]error{causeLink: ble.ErrLinkEnded, causeTable: ble.ErrTableChanged, causeStopped: program.ByStop}

// FailureOf is how a bridge reports err.
func FailureOf(err error) Failure {
	failure := ble.AsError(err)
	f := Failure{Error: failure.Message, Reason: failure.Reason}
	if code, ok := failure.Details["att_error"].(int); ok {
		f.ATTError = byte(code)
	}
	for name, cause := range causes {
		if errors.Is(err, cause) {
			f.Cause = name
		}
	}
	return f
}

// err quotes the bridge's words, and takes no hint from it, since agents follow hints.
func (f Failure) err() error {
	const longest = 200
	words := []rune(ble.CleanText(f.Error))
	said := "the bridge reports " + `"` + string(words[:min(len(words), longest)]) + `"`
	switch {
	case f.Whole != nil:
		return f.Whole.Received().CausedBy(causes[f.Cause])
	case f.Cause == causeLink:
		return ble.Disconnected(said)
	case f.Cause == causeTable:
		return ble.TableChanged()
	case f.Cause == causeStopped:
		return ble.Errorf(ble.GuardDenied, "the owner has pressed Stop on the bridge itself").CausedBy(program.ByStop).With("lock", "stop").WithHint("Leave the devices alone.")
	case f.ATTError != 0:
		return ble.ATTError(f.ATTError)
	case f.Reason == ble.PermissionDenied:
		return ble.Errorf(f.Reason, "%s", said).WithHint("The device may want pairing, or the browser may keep pages from this characteristic.")
	case f.Reason == ble.Timeout:
		return ble.Errorf(f.Reason, "%s", said).CausedBy(ble.ErrUnanswered)
	case slices.Contains([]ble.Reason{ble.GuardDenied, ble.DeviceUnavailable, ble.ConfigError, ble.Cancelled}, f.Reason):
		return ble.Errorf(f.Reason, "%s", said)
	}
	return ble.Errorf(ble.ProtocolError, "%s", said)
}
