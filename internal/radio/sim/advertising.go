package sim

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// AdvertisementChange changes what a device advertises from a given time on. Fields that it leaves out keep their
// values.
type AdvertisementChange struct {
	Line             yamlfile.Line
	After            time.Duration                  `yaml:"after,required" jsonschema:"The time since the simulation began, such as 2s."`
	Name             *string                        `yaml:"name" jsonschema:"The new name."`
	RSSI             *int                           `yaml:"rssi" jsonschema:"The new signal strength, in dBm."`
	ManufacturerData map[yamlfile.CompanyID]ble.Hex `yaml:"manufacturer_data" jsonschema:"New hex, by company id such as 0x0499."`
	ServiceData      map[ble.UUID]ble.Hex           `yaml:"service_data" jsonschema:"New hex, by service UUID."`
}

// Validate implements yamlfile.Validator.
func (c *AdvertisementChange) Validate() error {
	if c.Name == nil && c.RSSI == nil && len(c.ManufacturerData)+len(c.ServiceData) == 0 {
		return yamlfile.Invalid("the advertisement change changes nothing").
			WithHint("Add name, rssi, manufacturer_data or service_data.")
	}
	return nil
}

func (d *DeviceSpec) validateChangeOrder() error {
	var previous time.Duration
	for _, change := range d.AdvertisementChanges {
		if change.After <= previous {
			return change.Line.Errorf("the change after %s must come later than %s", change.After, previous).
				WithHint("List the changes in order. Each time counts from when the simulation began.")
		}
		previous = change.After
	}
	return nil
}

func (c *AdvertisementChange) applyTo(adv *ble.Advertisement) {
	if c.Name != nil {
		adv.Name = *c.Name
	}
	adv.RSSI = cmp.Or(c.RSSI, adv.RSSI)
	news := map[uint16][]byte{}
	for company, data := range c.ManufacturerData {
		news[uint16(company)] = data
	}
	adv.ManufacturerData = ble.MergeManufacturerData(adv.ManufacturerData, news)
	for service, data := range c.ServiceData {
		adv.ServiceData[service] = data
	}
}

// advertisement is what the device advertises when the simulation has run for the given time.
func (d *device) advertisement(age time.Duration) ble.Advertisement {
	d.mu.Lock()
	defer d.mu.Unlock()
	adv := ble.Advertisement{
		ID: d.idLocked(), TxPower: d.spec.TxPower, ServiceUUIDs: d.spec.ServiceUUIDs,
		ManufacturerData: map[uint16][]byte{}, ServiceData: map[ble.UUID][]byte{},
		Connected: len(d.conns) > 0, Paired: d.paired,
	}
	first := AdvertisementChange{
		Name:             &d.spec.Name,
		RSSI:             d.spec.RSSI,
		ManufacturerData: d.spec.ManufacturerData,
		ServiceData:      d.spec.ServiceData,
	}
	first.applyTo(&adv)
	for _, change := range d.spec.AdvertisementChanges {
		if change.After > age {
			break
		}
		change.applyTo(&adv)
	}
	return adv
}

// Scan implements ble.Radio. It returns once every device has appeared, and no advertisement will
// change before ctx's deadline.
func (r *Radio) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	type sighting struct {
		device *device
		age    time.Duration
	}
	var sightings []sighting
	scanStart := time.Since(r.started)
	deadline, hasDeadline := ctx.Deadline()
	for _, d := range r.devices {
		appears := scanStart + max(d.spec.AppearsAfter, d.restartsFor())
		sightings = append(sightings, sighting{d, appears})
		for _, change := range d.spec.AdvertisementChanges {
			if change.After > appears && (!hasDeadline || change.After < deadline.Sub(r.started)) {
				sightings = append(sightings, sighting{d, change.After})
			}
		}
	}
	slices.SortStableFunc(sightings, func(a, b sighting) int { return cmp.Compare(a.age, b.age) })
	for _, s := range sightings {
		if reached := sleepUntil(ctx, r.started.Add(s.age)); !reached {
			break
		}
		found(s.device.advertisement(s.age))
	}
	return nil
}
