package diagnose

import (
	"context"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// maxListedDescriptors bounds the descriptors that are listed for a characteristic, so that one always fits in a
// result. No real device has so many.
const maxListedDescriptors = 40

// Counts is the number of services, and of each kind of characteristic, in a whole GATT table.
type Counts struct {
	ServiceCount                    int `json:"service_count"`
	CharacteristicCount             int `json:"characteristic_count"`
	ReadableCharacteristicCount     int `json:"readable_characteristic_count"`
	WritableCharacteristicCount     int `json:"writable_characteristic_count"`
	SubscribableCharacteristicCount int `json:"subscribable_characteristic_count"`
}

// Attribute holds the fields that services, characteristics and descriptors share. A descriptor has no others.
type Attribute struct {
	UUID          string `json:"uuid"`
	UUIDNamespace string `json:"uuid_namespace"`
	Handle        int    `json:"handle"`
	// Description is the assigned name.
	Description *string `json:"description"`
}

// Characteristic is one characteristic of a GATT table.
type Characteristic struct {
	Attribute
	// Selector names this characteristic, and no other, in a request.
	Selector    string      `json:"selector"`
	Properties  []string    `json:"properties"`
	Descriptors []Attribute `json:"descriptors"`
	// OmittedDescriptorCount is how many descriptors were left out, beyond maxListedDescriptors.
	OmittedDescriptorCount int `json:"omitted_descriptor_count,omitempty"`
	// Lock names what `grant --unlock` must open before this can be written.
	Lock string `json:"lock,omitempty"`
}

// Service is one service of a GATT table, with those of its characteristics that are on the page.
type Service struct {
	Attribute
	Characteristics []Characteristic `json:"characteristics"`
}

// Profile is a GATT table, or as much of it as fits in a result. It is not a device profile, which drives outputs.
type Profile struct {
	Counts
	Services []Service    `json:"services"`
	Page     results.Page `json:"page"`
	// Partial says that the device may have more services or characteristics than its bridge or the system shows.
	// PartialNote says how to reach them.
	Partial     bool   `json:"partial,omitempty"`
	PartialNote string `json:"partial_note,omitempty"`
}

// InspectRequest asks for a device's table.
type InspectRequest struct {
	hub.Target
	Offset int `json:"offset,omitempty" minimum:"0" jsonschema:"Characteristics to skip, if profile.page says so. Default 0."`
}

// InspectResult is a device's table, and the limits of its link.
type InspectResult struct {
	results.Outcome
	results.Reached
	ProfileSummary Counts  `json:"profile_summary"`
	Profile        Profile `json:"profile"`
	// MTU and MaxWriteWithoutResponse are the values at the time of this call. They are nil if the radio does not
	// report the MTU.
	MTU                     *int `json:"mtu"`
	MaxWriteWithoutResponse *int `json:"max_write_without_response"`
}

// Inspect lists a device's services, characteristics and descriptors. It reads no value.
var Inspect = hub.Define("inspect", inspect)

func inspect(ctx context.Context, c *hub.Call, req InspectRequest) (*InspectResult, error) {
	if err := hub.AtLeast("offset", req.Offset, 0); err != nil {
		return nil, err
	}
	d, err := c.Open(ctx, req.Target)
	if err != nil {
		return nil, err
	}
	table, err := d.DiscoverWhole(ctx)
	if err != nil {
		return nil, err
	}
	mtu, err := d.MTU(ctx)
	if err != nil {
		return nil, err
	}
	result := &InspectResult{Reached: d.Reached(), ProfileSummary: CountsOf(table)}
	if mtu > 0 {
		result.MTU = &mtu
		result.MaxWriteWithoutResponse = new(ble.WriteLimit(ble.WithoutResponse, mtu))
	}
	result.Profile = show(d, table, req.Offset, c.BudgetBeside(result))
	return result, nil
}

// CountsOf sums up a table.
func CountsOf(table *ble.Table) Counts {
	return Counts{
		ServiceCount:                    len(table.Services),
		CharacteristicCount:             len(table.Filter(func(*ble.Characteristic) bool { return true })),
		ReadableCharacteristicCount:     len(table.Filter((*ble.Characteristic).Readable)),
		WritableCharacteristicCount:     len(table.Filter((*ble.Characteristic).Writable)),
		SubscribableCharacteristicCount: len(table.Filter((*ble.Characteristic).Subscribable)),
	}
}

// show lists a page of a table. Once the caller has seen the table to its end, later selectors are assumed to refer to
// that table.
func show(d *guarded.Device, table *ble.Table, offset int, room *results.Budget) Profile {
	page := pageOf(table, offset, room)
	if !page.Page.HasMore {
		d.NoteShown(table)
	}
	return page
}

// pageOf pages by characteristic. A service appears on each page that has one of its characteristics. A service with
// none appears on the page that has its place, if there is room.
func pageOf(table *ble.Table, offset int, room *results.Budget) Profile {
	page := Profile{Counts: CountsOf(table), Services: []Service{}, Partial: table.Partial}
	if table.Assume != nil {
		page.PartialNote = "This device's bridge cannot list characteristics: name one with its service, by UUID."
	} else if table.Partial {
		page.PartialNote = target.HiddenServicesHint
	}
	position := 0
	for _, s := range table.Services {
		skipped := min(max(offset-position, 0), len(s.Characteristics))
		position += len(s.Characteristics)
		wasOnEarlierPage := position < offset || skipped > 0 && skipped == len(s.Characteristics)
		if wasOnEarlierPage || room.Full() {
			continue
		}
		service := Service{Attribute: newAttribute(s.UUID, s.Handle, assigned.ServiceName)}
		room.Room -= results.JSONSize(service)
		rows := lists.Map(s.Characteristics[skipped:], func(c *ble.Characteristic) Characteristic {
			return newCharacteristic(table, c)
		})
		service.Characteristics = results.Fit(room, rows)
		if len(service.Characteristics) > 0 || len(s.Characteristics) == 0 && room.Room >= 0 {
			page.Services = append(page.Services, service)
		}
	}
	next := fmt.Sprintf("Inspect with offset %d for the rest.", offset+room.Taken)
	page.Page = results.NewPage(room.Taken, page.CharacteristicCount-offset, next)
	return page
}

func newAttribute(uuid ble.UUID, handle int, nameOf func(ble.UUID) string) Attribute {
	return Attribute{uuid.String(), uuid.Namespace(), handle, results.OrNull(nameOf(uuid))}
}

func newCharacteristic(table *ble.Table, c *ble.Characteristic) Characteristic {
	listed := c.Descriptors[:min(len(c.Descriptors), maxListedDescriptors)]
	row := Characteristic{
		Attribute:  newAttribute(c.UUID, c.Handle, assigned.CharacteristicName),
		Selector:   target.SelectorOf(table, c),
		Properties: lists.Map(c.Properties, func(p ble.Property) string { return string(p) }),
		Descriptors: lists.Map(listed, func(d *ble.Descriptor) Attribute {
			return newAttribute(d.UUID, d.Handle, assigned.DescriptorName)
		}),
		OmittedDescriptorCount: len(c.Descriptors) - len(listed),
	}
	if _, locked := access.FirmwareEndpoint(c); locked && c.Writable() {
		row.Lock = drive.FirmwareLock
	}
	return row
}
