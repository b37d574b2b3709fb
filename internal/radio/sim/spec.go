package sim

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/yamlfile"
)

// Spec is a simulation file. docs/simulator.md describes each key.
type Spec struct {
	Log     logPath      `yaml:"log"`
	Devices []DeviceSpec `yaml:"devices,required"`
}

// DeviceSpec is one simulated device.
type DeviceSpec struct {
	Line             yamlfile.Line
	ID               string                `yaml:"id,required"`
	Name             string                `yaml:"name"`
	RSSI             *int                  `yaml:"rssi"`
	TxPower          *int                  `yaml:"tx_power"`
	ServiceUUIDs     []ble.UUID            `yaml:"service_uuids"`
	ManufacturerData map[companyID]ble.Hex `yaml:"manufacturer_data"`
	ServiceData      map[ble.UUID]ble.Hex  `yaml:"service_data"`
	Connectable      *bool                 `yaml:"connectable"`
	MTU              *mtu                  `yaml:"mtu"`
	AppearsAfter     time.Duration         `yaml:"appears_after"`
	Latency          time.Duration         `yaml:"latency"`
	DisconnectAfter  time.Duration         `yaml:"disconnect_after"`
	Pairing          PairingSpec           `yaml:"pairing"`
	Services         []ServiceSpec         `yaml:"services"`
	ChangedServices  []ServiceSpec         `yaml:"changed_services"`
}

// PairingSpec is how a device pairs.
type PairingSpec struct {
	Method   pairingMethod `yaml:"method"`
	Passkey  *ble.Passkey  `yaml:"passkey"`
	Identity string        `yaml:"identity"`
	Paired   bool          `yaml:"paired"`
}

// ServiceSpec is one service.
type ServiceSpec struct {
	UUID            ble.UUID             `yaml:"uuid,required"`
	Characteristics []CharacteristicSpec `yaml:"characteristics"`
}

// CharacteristicSpec is one characteristic and its behaviour.
type CharacteristicSpec struct {
	UUID       ble.UUID   `yaml:"uuid,required"`
	Properties []property `yaml:"properties,required"`
	Value
	Descriptors     []DescriptorSpec `yaml:"descriptors"`
	Notify          *NotifySpec      `yaml:"notify"`
	Replies         []ReplySpec      `yaml:"replies"`
	Latency         *time.Duration   `yaml:"latency"`
	RequiresPairing bool             `yaml:"requires_pairing"`
	ReadError       attCode          `yaml:"read_error"`
	WriteError      attCode          `yaml:"write_error"`
	SubscribeError  attCode          `yaml:"subscribe_error"`
}

// DescriptorSpec is one descriptor.
type DescriptorSpec struct {
	UUID ble.UUID `yaml:"uuid,required"`
	Value
}

// NotifySpec is what a characteristic sends from the start of each subscription.
type NotifySpec struct {
	Every time.Duration `yaml:"every"`
	Values
	Counter int  `yaml:"counter"`
	Repeat  bool `yaml:"repeat"`
}

// ReplySpec is what a device does about a write. The first that matches applies.
type ReplySpec struct {
	Line           yamlfile.Line
	When           *Value        `yaml:"when"`
	WhenPrefix     *Value        `yaml:"when_prefix"`
	After          time.Duration `yaml:"after"`
	Characteristic *ble.UUID     `yaml:"characteristic"`
	Values
	Disconnect     bool `yaml:"disconnect"`
	ChangeServices bool `yaml:"change_services"`
}

// Validate implements yamlfile.Validator.
func (s *Spec) Validate() error {
	seen := map[string]bool{}
	for _, d := range s.Devices {
		for _, id := range []string{d.ID, d.Pairing.Identity} {
			if id = ble.CanonicalID(id); id != "" && seen[id] {
				return d.Line.Errorf("the id %s is used twice", ble.Quote(id)).WithHint("Give each device its own id.")
			}
			seen[id] = true
		}
	}
	return nil
}

// Validate implements yamlfile.Validator.
func (d *DeviceSpec) Validate() error {
	if d.ID = strings.TrimSpace(d.ID); d.ID == "" || ble.CleanText(d.ID) != d.ID {
		return invalid("id is empty or has control characters", "Use an address, such as C0:00:00:00:00:01.")
	}
	for _, services := range [][]ServiceSpec{d.Services, d.ChangedServices} {
		if err := d.validateTable(services); err != nil {
			return err
		}
	}
	return nil
}

func (d *DeviceSpec) validateTable(services []ServiceSpec) error {
	handles, instances := len(services), map[ble.UUID]int{}
	var replies []ReplySpec
	for _, s := range services {
		for _, c := range s.Characteristics {
			handles += handlesPerCharacteristic + len(c.Descriptors)
			instances[c.UUID]++
			replies = append(replies, c.Replies...)
		}
	}
	if handles > 0xffff {
		return invalid("the device has more attributes than a GATT table can hold", "Remove some characteristics.")
	}
	for _, r := range replies {
		if r.ChangeServices && d.ChangedServices == nil {
			return r.Line.Errorf("change_services has no table to change to").WithHint("Add changed_services to the device.")
		}
		if r.Characteristic != nil && instances[*r.Characteristic] != 1 {
			return r.Line.Errorf("the reply goes to %s, and the device has %d of those", r.Characteristic.Compact(), instances[*r.Characteristic]).
				WithHint("Name a characteristic that the device has once.")
		}
	}
	return nil
}

// Validate implements yamlfile.Validator.
func (p *PairingSpec) Validate() error {
	if p.method() != ble.JustWorks && p.Passkey == nil {
		return invalid("this pairing method needs a passkey", "Add `passkey: 123456`.")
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
		return invalid("the characteristic has `notify:` but cannot notify", "Add notify or indicate to its properties.")
	case len(c.Replies) > 0 && !offered.Writable():
		return invalid("the characteristic has replies but cannot be written", "Add write or write-without-response to its properties.")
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
	const fastest, longestBurst = time.Microsecond, 1_000_000
	switch listed := len(n.Hex) + len(n.Text); {
	case n.Counter < 0 || (listed > 0) == (n.Counter > 0):
		return invalid("notify needs one of hex, text and counter", "List the values to send, or give a counter above zero.")
	case n.Every < fastest && (n.Repeat || n.Counter > longestBurst):
		return invalid("this many notifications need a pause between them", "Add `every:`, such as 100ms.")
	}
	return n.Values.Validate()
}

// Validate implements yamlfile.Validator.
func (r *ReplySpec) Validate() error {
	if r.When != nil && r.WhenPrefix != nil {
		return invalid("the reply has both when and when_prefix", "Keep one of them.")
	}
	return r.Values.Validate()
}

// logPath stays inside the file's folder, so that someone else's simulation
// cannot append to the user's other files.
type logPath string

// Validate implements yamlfile.Validator.
func (p logPath) Validate() error {
	if !filepath.IsLocal(string(p)) {
		return invalid("log must be a file beside the simulation file, or below it", "Use a plain name, such as writes.jsonl.")
	}
	return nil
}

func invalid(problem, hint string) error {
	return ble.Errorf(ble.ConfigError, "%s", problem).WithHint("%s", hint)
}
