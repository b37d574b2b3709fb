// Package evidence reads and writes captures. A capture is a file that records one device: its advertisement, GATT
// table, values and notifications. The format is BLEA's .blea.jsonl, version 1, with a few keys of our own that BLEA
// ignores. docs/evidence.md describes it.
package evidence

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// Suffix ends the name of every capture that is written.
	Suffix = ".blea.jsonl"
	// SchemaVersion is the only version of the format.
	SchemaVersion = "1.0"

	// MaxFileBytes is the size of the largest capture. It is enough for about five million notifications.
	MaxFileBytes = 2 << 30
	// MaxLineBytes is the size of the longest line. It is enough for a table of some twenty thousand attributes.
	MaxLineBytes = 8 << 20
)

// The statuses of a capture.
const (
	Complete             = "complete"
	CompleteWithFailures = "complete_with_failures"
	Failed               = "failed"
)

// Capture is what a capture file recorded, held in memory.
type Capture struct {
	// Path is absolute.
	Path   string
	ID     string
	Status string
	// Started is the time of the manifest.
	Started time.Time
	Device  Device
	// Changes has the later advertisements of a device that was captured without a link, in order.
	Changes []Change
	// Profile is nil if the table was not recorded.
	Profile *Profile
	// Reads and Failures are in file order.
	Reads    []Read
	Failures []Failure
	// Subscriptions has an entry for each subscription that was tried: its error, or nil if it succeeded.
	Subscriptions map[Key]*ble.Error
	Notifications Notifications
	Link          Link
}

// ReadsByKey returns a new map of the reads.
func (c *Capture) ReadsByKey() map[Key]Read {
	reads := map[Key]Read{}
	for _, read := range c.Reads {
		reads[read.Key] = read
	}
	return reads
}

// Key names one characteristic of a capture.
type Key struct {
	UUID ble.UUID
	// Instance tells apart the characteristics that share the UUID. It counts from 0, in handle order.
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

// Device is an advertisement as it was recorded. A name or a number is nil if the file has null for it.
type Device struct {
	Identifier       string
	Name, LocalName  *string
	RSSI, TxPower    *int
	ServiceUUIDs     []ble.UUID
	ManufacturerData map[uint16][]byte
	ServiceData      map[ble.UUID][]byte
}

// Advertisement returns d as a radio would report it.
func (d Device) Advertisement() ble.Advertisement {
	name, localName := *cmp.Or(d.Name, new("")), *cmp.Or(d.LocalName, new(""))
	return ble.Advertisement{
		ID: d.Identifier, Name: cmp.Or(localName, name), SystemName: name, RSSI: d.RSSI, TxPower: d.TxPower,
		ServiceUUIDs: d.ServiceUUIDs, ManufacturerData: d.ManufacturerData, ServiceData: d.ServiceData,
	}
}

// Profile is a GATT table, in handle order.
type Profile struct {
	Table *ble.Table
	// SyntheticHandles says that the radio gave no handles, so those in the table only show the order.
	SyntheticHandles bool
	// MTU is 0 if unknown.
	MTU int
	// Descriptors holds the descriptors' values that were recorded.
	Descriptors map[ble.Ref][]byte
}

// Keys gives each characteristic of a table its Key.
func Keys(table *ble.Table) map[ble.Ref]Key {
	keys := map[ble.Ref]Key{}
	seen := map[ble.UUID]int{}
	for c := range table.Characteristics() {
		keys[c.Ref] = Key{c.UUID, seen[c.UUID]}
		seen[c.UUID]++
	}
	return keys
}

// Read is the result of reading a characteristic: a value, or an error.
type Read struct {
	Key
	Value []byte
	Err   *ble.Error
}

// Failure is an error event.
type Failure struct {
	Operation string
	// Key is nil if the failure is not about one characteristic.
	Key *Key
	Err *ble.Error
	// At is when it happened. A Writer takes zero for now.
	At time.Time
}
