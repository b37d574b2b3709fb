package sim

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim/board"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Spec is a simulation file. docs/simulator.md describes each key.
type Spec struct {
	Log     logPath      `yaml:"log" jsonschema:"A file, beside this one or below it, that gains a line for each write that a device receives."`
	Devices []DeviceSpec `yaml:"devices,required" jsonschema:"The simulated devices."`
}

// DeviceSpec is one simulated device.
type DeviceSpec struct {
	Line             yamlfile.Line
	ID               string                         `yaml:"id,required" jsonschema:"The device's identifier, usually an address."`
	Name             string                         `yaml:"name" jsonschema:"The name that it advertises."`
	RSSI             *int                           `yaml:"rssi" jsonschema:"Its signal strength, in dBm."`
	TxPower          *int                           `yaml:"tx_power" jsonschema:"The transmit power that it advertises, in dBm."`
	ServiceUUIDs     []ble.UUID                     `yaml:"service_uuids" jsonschema:"The services that it advertises."`
	ManufacturerData map[yamlfile.CompanyID]ble.Hex `yaml:"manufacturer_data" jsonschema:"Advertised hex, by company id such as 0x0499."`
	ServiceData      map[ble.UUID]ble.Hex           `yaml:"service_data" jsonschema:"Advertised hex, by service UUID."`
	Connectable      *bool                          `yaml:"connectable" jsonschema:"False for a beacon."`
	MTU              *mtu                           `yaml:"mtu" jsonschema:"23 to 517, or unknown; 247 by default."`
	AppearsAfter     time.Duration                  `yaml:"appears_after" jsonschema:"How long each scan takes to hear it, such as 2s."`
	Latency          time.Duration                  `yaml:"latency" jsonschema:"How long connecting and each request take, such as 30ms."`
	DisconnectAfter  time.Duration                  `yaml:"disconnect_after" jsonschema:"How long each connection lasts before the link is lost."`
	Pairing          PairingSpec                    `yaml:"pairing" jsonschema:"How it pairs."`
	Services         []ServiceSpec                  `yaml:"services" jsonschema:"Its GATT table. UUIDs may repeat."`
	ChangedServices  []ServiceSpec                  `yaml:"changed_services" jsonschema:"The table that a reply's change_services switches to."`

	Firmware *board.Firmware `yaml:"firmware" jsonschema:"Makes it a board that takes updates by MCUmgr."`

	WriteFaults          []WriteFault          `yaml:"write_faults" jsonschema:"Writes that fail, hang or are lost."`
	AdvertisementChanges []AdvertisementChange `yaml:"advertisement_changes" jsonschema:"How what it advertises changes over time."`
}

// PairingSpec is how a device pairs.
type PairingSpec struct {
	Method   pairingMethod `yaml:"method" jsonschema:"By default passkey if there is one, and otherwise just_works."`
	Passkey  *ble.Passkey  `yaml:"passkey" jsonschema:"Six digits."`
	Identity string        `yaml:"identity" jsonschema:"Its id once paired."`
	Paired   bool          `yaml:"paired" jsonschema:"Start with a bond."`
}

// ServiceSpec is one service.
type ServiceSpec struct {
	UUID            ble.UUID             `yaml:"uuid,required" jsonschema:"The service's UUID, such as 180f."`
	Characteristics []CharacteristicSpec `yaml:"characteristics" jsonschema:"Its characteristics."`
}

// CharacteristicSpec is one characteristic and its behaviour.
type CharacteristicSpec struct {
	UUID       ble.UUID   `yaml:"uuid,required" jsonschema:"The characteristic's UUID, such as 2a19."`
	Properties []property `yaml:"properties,required" jsonschema:"What it can do."`
	Value
	Descriptors     []DescriptorSpec `yaml:"descriptors" jsonschema:"Its descriptors."`
	Notify          *NotifySpec      `yaml:"notify" jsonschema:"What it sends from the start of each subscription."`
	Replies         []ReplySpec      `yaml:"replies" jsonschema:"What it does about a write. The first that matches applies."`
	Backend         *backendAddress  `yaml:"backend" jsonschema:"A program on loopback, such as 127.0.0.1:9000, that gets each write and sends the notifications, as lines of hex."`
	Latency         *time.Duration   `yaml:"latency" jsonschema:"How long each request takes, in place of the device's latency."`
	RequiresPairing bool             `yaml:"requires_pairing" jsonschema:"Refuse everything until paired."`
	ReadError       attCode          `yaml:"read_error" jsonschema:"Refuse reads with this ATT error code, such as 0x80."`
	WriteError      attCode          `yaml:"write_error" jsonschema:"Refuse writes with this ATT error code."`
	SubscribeError  attCode          `yaml:"subscribe_error" jsonschema:"Refuse subscriptions with this ATT error code."`
}

// DescriptorSpec is one descriptor.
type DescriptorSpec struct {
	UUID ble.UUID `yaml:"uuid,required" jsonschema:"The descriptor's UUID, such as 2901."`
	Value
}

// NotifySpec is what a characteristic sends from the start of each subscription.
type NotifySpec struct {
	Every time.Duration `yaml:"every" jsonschema:"The pause before each value, such as 100ms."`
	Values
	Counter int  `yaml:"counter" jsonschema:"Send the 32-bit little-endian numbers below this one."`
	Repeat  bool `yaml:"repeat" jsonschema:"Start again after the last value."`
}

// Validate implements yamlfile.Validator.
func (s *Spec) Validate() error {
	seen := map[string]bool{}
	for _, d := range s.Devices {
		for _, id := range []string{d.ID, d.Pairing.Identity} {
			id = ble.CanonicalID(id)
			if id != "" && seen[id] {
				return d.Line.Errorf("the id %s is used twice", ble.Quote(id)).WithHint("Give each device its own id.")
			}
			seen[id] = true
		}
	}
	return nil
}

// Validate implements yamlfile.Validator.
func (d *DeviceSpec) Validate() error {
	d.ID = strings.TrimSpace(d.ID)
	if d.ID == "" || ble.CleanText(d.ID) != d.ID {
		return yamlfile.Invalid("id is empty or has control characters").
			WithHint("Use an address, such as C0:00:00:00:00:01.")
	}
	if err := d.validateFirmware(); err != nil {
		return err
	}
	for _, services := range [][]ServiceSpec{d.Services, d.ChangedServices} {
		if err := d.validateTable(services); err != nil {
			return err
		}
	}
	return d.validateChangeOrder()
}

func (d *DeviceSpec) validateTable(services []ServiceSpec) error {
	handles := len(services)
	instances := map[ble.UUID]int{}
	var replies []ReplySpec
	for _, s := range services {
		for _, c := range s.Characteristics {
			handles += handlesPerCharacteristic + len(c.Descriptors)
			instances[c.UUID]++
			replies = append(replies, c.Replies...)
		}
	}
	if handles > 0xffff {
		return yamlfile.Invalid("the device has more attributes than a GATT table can hold").
			WithHint("Remove some characteristics.")
	}
	for _, r := range replies {
		if r.ChangeServices && d.ChangedServices == nil {
			return r.Line.Errorf("change_services has no table to change to").
				WithHint("Add changed_services to the device.")
		}
		for _, a := range r.answers() {
			if a.Characteristic == nil {
				continue
			}
			count := instances[*a.Characteristic]
			if a.Instance > count || a.Instance == 0 && count != 1 {
				return r.Line.Errorf("the reply goes to %s, and the device has %d of those",
					a.Characteristic.Compact(), count).
					WithHint("Name a characteristic that the device has. If it has several, add `instance:`, from 1.")
			}
		}
	}
	return nil
}

// Validate implements yamlfile.Validator.
func (p *PairingSpec) Validate() error {
	if p.method() != ble.JustWorks && p.Passkey == nil {
		return yamlfile.Invalid("this pairing method needs a passkey").WithHint("Add `passkey: 123456`.")
	}
	return nil
}

func (p *PairingSpec) method() ble.PairingMethod {
	switch {
	case p.Method != "":
		return ble.PairingMethod(p.Method)
	case p.Passkey != nil:
		return ble.PasskeyEntry
	default:
		return ble.JustWorks
	}
}

// Validate implements yamlfile.Validator.
func (c *CharacteristicSpec) Validate() error {
	offered := ble.Characteristic{Properties: c.properties()}
	switch {
	case c.Notify != nil && !offered.Subscribable():
		return yamlfile.Invalid("the characteristic has `notify:` but cannot notify").
			WithHint("Add notify or indicate to its properties.")
	case c.Backend != nil && (c.Notify != nil || len(c.Replies) > 0):
		return yamlfile.Invalid("the characteristic has a backend, which takes the place of `notify:` and `replies:`").
			WithHint("Remove those, or the backend.")
	case c.Backend != nil && !offered.Writable() && !offered.Subscribable():
		return yamlfile.Invalid("the characteristic has a backend, but can neither be written nor notify").
			WithHint("Add write, write-without-response or notify to its properties.")
	case len(c.Replies) > 0 && !offered.Writable():
		return yamlfile.Invalid("the characteristic has replies but cannot be written").
			WithHint("Add write or write-without-response to its properties.")
	}
	return c.Value.Validate()
}

func (c *CharacteristicSpec) properties() ble.Properties {
	set := make(ble.Properties, len(c.Properties))
	for i, p := range c.Properties {
		set[i] = ble.Property(p)
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// Validate implements yamlfile.Validator.
func (n *NotifySpec) Validate() error {
	const (
		fastest      = time.Microsecond
		longestBurst = 1_000_000
	)
	switch listed := len(n.Hex) + len(n.Text); {
	case n.Counter < 0 || (listed > 0) == (n.Counter > 0):
		return yamlfile.Invalid("notify needs one of hex, text and counter").
			WithHint("List the values to send, or give a counter above zero.")
	case n.Every < fastest && (n.Repeat || n.Counter > longestBurst):
		return yamlfile.Invalid("this many notifications need a pause between them").
			WithHint("Add `every:`, such as 100ms.")
	}
	return n.Values.Validate()
}

// logPath is the path of the write log. It must stay inside the simulation file's folder, so that someone else's
// simulation cannot append to the user's other files.
type logPath string

// Validate implements yamlfile.Validator.
func (p logPath) Validate() error {
	if !filepath.IsLocal(string(p)) {
		return yamlfile.Invalid("log must be a file beside the simulation file, or below it").
			WithHint("Use a plain name, such as writes.jsonl.")
	}
	return nil
}
