// Package evidence reads and writes captures: BLEA's .blea.jsonl format, version 1, with
// a few keys of our own that BLEA ignores. docs/evidence.md describes the format.
package evidence

import (
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// Suffix ends the name of every capture that is written.
	Suffix = ".blea.jsonl"
	// SchemaVersion is the one version of the format.
	SchemaVersion = "1.0"

	// MaxFileBytes holds about five million notifications.
	MaxFileBytes = 2 << 30
	// MaxLineBytes holds a table of some twenty thousand attributes.
	MaxLineBytes = 8 << 20
)

// The statuses of a capture.
const (
	Complete             = "complete"
	CompleteWithFailures = "complete_with_failures"
	Failed               = "failed"
)

// Capture is a file of one device, in memory.
type Capture struct {
	// Path is absolute.
	Path   string
	ID     string
	Status string
	Device Device
	// Profile is nil if the table was not recorded.
	Profile *Profile
	// Reads and Failures are in file order.
	Reads    []Read
	Failures []Failure
	// Subscriptions has each one that was tried, and its error if it failed.
	Subscriptions map[Key]*ble.Error
	Notifications Notifications
}

// Key names one characteristic of a capture.
type Key struct {
	UUID ble.UUID
	// Instance counts, from 0 and in handle order, the characteristics that share the UUID.
	Instance int
}

// String is the UUID, with #N after it from the second instance on.
func (k Key) String() string {
	if k.Instance == 0 {
		return k.UUID.String()
	}
	return fmt.Sprintf("%s#%d", k.UUID, k.Instance+1)
}

// AddTo sets the fields that name the characteristic in an event, and returns the same map.
func (k Key) AddTo(fields map[string]any) map[string]any {
	fields["characteristic"] = k.UUID
	if k.Instance > 0 {
		fields["instance"] = k.Instance + 1
	}
	return fields
}

// Device is an advertisement as it was recorded. Names and numbers may be null there.
type Device struct {
	Identifier       string
	Name, LocalName  *string
	RSSI, TxPower    *int
	ServiceUUIDs     []ble.UUID
	ManufacturerData map[uint16][]byte
	ServiceData      map[ble.UUID][]byte
}

// Profile is a GATT table, in handle order.
type Profile struct {
	Table *ble.Table
	// SyntheticHandles says that the radio had none, so the handles only give the order.
	SyntheticHandles bool
	// MTU is 0 if unknown.
	MTU int
	// Descriptors holds the values that were recorded.
	Descriptors map[ble.Ref][]byte
}

// Keys gives each characteristic of a table its Key.
func Keys(table *ble.Table) map[ble.Ref]Key {
	keys, seen := map[ble.Ref]Key{}, map[ble.UUID]int{}
	for c := range table.Characteristics() {
		keys[c.Ref] = Key{c.UUID, seen[c.UUID]}
		seen[c.UUID]++
	}
	return keys
}

// Read is a value, or the error that came instead.
type Read struct {
	Key
	Value []byte
	Err   *ble.Error
}

// Failure is an error event.
type Failure struct {
	Operation string
	// Key is nil if the failure is not one characteristic's.
	Key *Key
	Err *ble.Error
}
