// Package relay is the server's end of the relay protocol. It reaches devices through bridges, which are browser tabs
// and gateways, each on one WebSocket. A bridge is not trusted. docs/relay-protocol.md describes the messages.
package relay

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// The features that a bridge may list in its hello, beyond the base protocol.
const (
	Discovery = "discovery"
	Scanning  = "scanning"
	Pairing   = "pairing"
	Batches   = "batches"
	// DescriptorWrites lets a write name a descriptor.
	DescriptorWrites = "descriptor-writes"
	// Programs counts only with Lease.
	Programs = "programs"
	Lease    = "lease"
	Stop     = "stop"
	Signals  = "signals"
	Events   = "events"
)

// The times that both ends observe.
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
	Timing    *Timing  `json:"timing,omitempty"`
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

// Limits are a bridge's own limits on what moves or heats. They hold whatever the owner grants on the server. Nil or
// zero means no limit.
type Limits struct {
	MaxPercent      *float64 `json:"maxPercent,omitempty"`
	MaxDurationMS   float64  `json:"maxDurationMs,omitempty"`
	MaxContinuousMS float64  `json:"maxContinuousMs,omitempty"`
}

// Instant is a time in milliseconds on the bridge's own clock. A JSON value that is not a number reads as 0, which
// means that no time was given.
type Instant float64

// UnmarshalJSON implements json.Unmarshaler.
func (i *Instant) UnmarshalJSON(text []byte) error {
	_ = json.Unmarshal(text, (*float64)(i)) // the base protocol leaves the form of ts open
	return nil
}

// InstantOf returns the milliseconds from zero to t.
func InstantOf(t, zero time.Time) Instant { return Instant(t.Sub(zero).Seconds() * 1000) }

// Device is a device as a hello or an advertisements message lists it.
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
	// Resumed says that the owner has not chosen the device on the bridge since it was last registered. If they have
	// removed it meanwhile, it stays removed.
	Resumed bool `json:"resumed,omitempty"`
	// RegisteredAs is the device's id within the tenant. Only a welcome has it.
	RegisteredAs string `json:"registeredAs,omitempty"`
	// Via is ignored unless it comes from a RemoteRadio.
	Via string `json:"via,omitempty"`
}

// DeviceOf converts an advertisement for a bridge to send.
func DeviceOf(adv ble.Advertisement) Device {
	return Device{
		ID:               adv.ID,
		Name:             cmp.Or(adv.Name, adv.SystemName),
		Services:         adv.ServiceUUIDs[:min(len(adv.ServiceUUIDs), maxServices)],
		Connected:        &adv.Connected,
		RSSI:             adv.RSSI,
		TxPower:          adv.TxPower,
		ManufacturerData: convertValues[ble.Hex](adv.ManufacturerData),
		ServiceData:      convertValues[ble.Hex](adv.ServiceData),
		Paired:           adv.Paired,
		Via:              adv.Via,
	}
}

func convertValues[To, From ~[]byte, K comparable](from map[K]From) map[K]To {
	to := make(map[K]To, len(from))
	for key, value := range from {
		to[key] = To(value)
	}
	return to
}

// Value is one notification in a batch. Dropped counts the values of the same characteristic that were lost just
// before it.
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
	// Whole is the complete error. It is ignored unless it comes from a RemoteRadio.
	Whole *ble.Error `json:"whole,omitempty"`
}

// The causes that the server acts on.
const (
	causeLink    = "link"
	causeTable   = "table"
	causeStopped = "stopped"
)

var causes = map[string]error{
	causeLink:    ble.ErrLinkEnded,
	causeTable:   ble.ErrTableChanged,
	causeStopped: program.ByStop,
}

// causeClosed says that a link was ended on the bridge's side of the radio, and not by the device.
const causeClosed = "closed"

// LinkEnded is the message with which a bridge reports that a link has ended, for that reason.
func LinkEnded(why error) Message {
	m := Message{Type: "deviceState", Connected: new(false)}
	if ble.EndedHere(why) {
		m.Cause = causeClosed
	}
	return m
}

// FailureOf converts an error for a bridge to send.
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

// err converts a bridge's failure to an error. The bridge's words appear only as a quotation, and never as the hint,
// because agents follow hints.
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
		return ble.Errorf(ble.GuardDenied, "the owner has pressed Stop on the bridge itself").
			CausedBy(program.ByStop).With("lock", "stop").WithHint("Leave the devices alone.")
	case f.ATTError != 0:
		return ble.ATTError(f.ATTError)
	case f.Reason == ble.PermissionDenied:
		return ble.Errorf(f.Reason, "%s", said).
			WithHint("The device may want pairing, or the browser may keep pages from this characteristic.")
	case f.Reason == ble.Timeout:
		return ble.Errorf(f.Reason, "%s", said).CausedBy(ble.ErrUnanswered)
	case f.Reason == ble.GuardDenied, f.Reason == ble.DeviceUnavailable, f.Reason == ble.ConfigError,
		f.Reason == ble.Cancelled:
		return ble.Errorf(f.Reason, "%s", said)
	}
	return ble.Errorf(ble.ProtocolError, "%s", said)
}
