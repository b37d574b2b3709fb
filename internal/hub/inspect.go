package hub

import (
	"context"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Counts sums up a whole table.
type Counts struct {
	ServiceCount                    int `json:"service_count"`
	CharacteristicCount             int `json:"characteristic_count"`
	ReadableCharacteristicCount     int `json:"readable_characteristic_count"`
	WritableCharacteristicCount     int `json:"writable_characteristic_count"`
	SubscribableCharacteristicCount int `json:"subscribable_characteristic_count"`
}

// Attribute is a descriptor, and what services and characteristics have in common with one.
type Attribute struct {
	UUID          string `json:"uuid"`
	UUIDNamespace string `json:"uuid_namespace"`
	Handle        int    `json:"handle"`
	// Description is the assigned name.
	Description *string `json:"description"`
}

// Characteristic is one row of a table.
type Characteristic struct {
	Attribute
	// Selector names this characteristic, and no other, in a request.
	Selector    string      `json:"selector"`
	Properties  []string    `json:"properties"`
	Descriptors []Attribute `json:"descriptors"`
	// OmittedDescriptorCount is how many more there are than any real device has.
	OmittedDescriptorCount int `json:"omitted_descriptor_count,omitempty"`
	// Lock names what `grant --unlock` must open before this can be written.
	Lock string `json:"lock,omitempty"`
}

// Service is a group of rows.
type Service struct {
	Attribute
	Characteristics []Characteristic `json:"characteristics"`
}

// Profile is a GATT table, or as many of its characteristics as fit.
type Profile struct {
	Counts
	Services []Service `json:"services"`
	Page     Page      `json:"page"`
	// Partial says that the device may have more, and PartialNote how to see it.
	Partial     bool   `json:"partial,omitempty"`
	PartialNote string `json:"partial_note,omitempty"`
}

const revealService = "A browser shows only the services that were named when the device was added: " +
	"the owner can add it again in the console, with the service's UUID under More services. Windows and macOS hide what they, or another program, have reserved."

// InspectRequest asks for a device's table.
type InspectRequest struct {
	Target
	Offset int `json:"offset,omitempty" minimum:"0" jsonschema:"How many characteristics to skip, 0 or more. The default of 0 starts at the first; profile.page says when a table needs a second call."`
}

// InspectResult is a device's table, and the limits of its link.
type InspectResult struct {
	Outcome
	Reached
	ProfileSummary Counts  `json:"profile_summary"`
	Profile        Profile `json:"profile"`
	// These are as of this call, and nil if the radio cannot tell.
	MTU                     *int `json:"mtu"`
	MaxWriteWithoutResponse *int `json:"max_write_without_response"`
}

// Inspect lists a device's services, characteristics and descriptors. It reads no value.
func (h *Hub) Inspect(ctx context.Context, caller Caller, req InspectRequest) (*InspectResult, error) {
	return perform(ctx, h, caller, "inspect", func(ctx context.Context, c *call) (*InspectResult, error) {
		if err := atLeast("offset", req.Offset, 0); err != nil {
			return nil, err
		}
		if err := c.open(ctx, req.Target); err != nil {
			return nil, err
		}
		table, err := c.discoverWhole(ctx)
		if err != nil {
			return nil, err
		}
		mtu, err := step(ctx, c, "MTU query", c.link.MTU)
		if err != nil {
			return nil, err
		}
		result := &InspectResult{Reached: c.reached(), ProfileSummary: countsOf(table)}
		if mtu > 0 {
			result.MTU, result.MaxWriteWithoutResponse = &mtu, new(ble.WriteLimit(ble.WithoutResponse, mtu))
		}
		result.Profile = c.show(table, req.Offset, c.budgetBeside(result))
		return result, nil
	})
}

func countsOf(table *ble.Table) Counts {
	return Counts{
		ServiceCount:                    len(table.Services),
		CharacteristicCount:             len(table.Filter(func(*ble.Characteristic) bool { return true })),
		ReadableCharacteristicCount:     len(table.Filter((*ble.Characteristic).Readable)),
		WritableCharacteristicCount:     len(table.Filter((*ble.Characteristic).Writable)),
		SubscribableCharacteristicCount: len(table.Filter((*ble.Characteristic).Subscribable)),
	}
}

// profileOf pages by characteristic. A service appears on each page that has one of
// its characteristics, and an empty one on the page that has its place, room allowing.
func profileOf(table *ble.Table, offset int, room *budget) Profile {
	profile := Profile{Counts: countsOf(table), Services: []Service{}}
	if profile.Partial = table.Partial; table.Assume != nil {
		profile.PartialNote = "This device's bridge cannot list characteristics: name one with its service, by UUID."
	} else if table.Partial {
		profile.PartialNote = revealService
	}
	position := 0
	for _, s := range table.Services {
		skipped := min(max(offset-position, 0), len(s.Characteristics))
		position += len(s.Characteristics)
		if position < offset || skipped > 0 && skipped == len(s.Characteristics) || room.full() {
			continue
		}
		service := Service{Attribute: newAttribute(s.UUID, s.Handle, decode.ServiceName)}
		room.room -= jsonSize(service)
		service.Characteristics = fit(room, convert(s.Characteristics[skipped:], func(c *ble.Characteristic) Characteristic {
			return newCharacteristic(table, c)
		}))
		if len(service.Characteristics) > 0 || len(s.Characteristics) == 0 && room.room >= 0 {
			profile.Services = append(profile.Services, service)
		}
	}
	profile.Page = newPage(room.taken, profile.CharacteristicCount-offset, fmt.Sprintf("Inspect with offset %d for the rest.", offset+room.taken))
	return profile
}

func newAttribute(uuid ble.UUID, handle int, nameOf func(ble.UUID) string) Attribute {
	return Attribute{uuid.String(), uuid.Namespace(), handle, orNull(nameOf(uuid))}
}

func newCharacteristic(table *ble.Table, c *ble.Characteristic) Characteristic {
	listed := c.Descriptors[:min(len(c.Descriptors), maxListedDescriptors)]
	row := Characteristic{
		OmittedDescriptorCount: len(c.Descriptors) - len(listed),
		Attribute:              newAttribute(c.UUID, c.Handle, decode.CharacteristicName),
		Selector:               selectorOf(table, c),
		Properties:             convert(c.Properties, func(p ble.Property) string { return string(p) }),
		Descriptors:            convert(listed, func(d *ble.Descriptor) Attribute { return newAttribute(d.UUID, d.Handle, decode.DescriptorName) }),
	}
	if _, locked := firmwareEndpoint(c); locked && c.Writable() {
		row.Lock = firmwareLock
	}
	return row
}
