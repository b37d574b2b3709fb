package hub

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Device is an advertisement as results show it.
type Device struct {
	Identifier       string               `json:"identifier"`
	Name             *string              `json:"name"`
	LocalName        *string              `json:"local_name"`
	RSSI             *int                 `json:"rssi"`
	TxPower          *int                 `json:"tx_power"`
	ServiceUUIDs     []string             `json:"service_uuids"`
	ManufacturerData map[string]ble.Bytes `json:"manufacturer_data"`
	ServiceData      map[string]ble.Bytes `json:"service_data"`
	Connected        bool                 `json:"connected"`
	Paired           bool                 `json:"paired"`

	// Via names the browser or gateway through which it is reached.
	Via string `json:"via,omitempty"`

	// Only a scan has the rest.
	Access       Level           `json:"access,omitempty"`
	ServiceNames []string        `json:"service_names,omitempty"`
	Companies    []string        `json:"companies,omitempty"`
	Decoded      []*decode.Value `json:"decoded,omitempty"`
	// Controllable says that one of Profiles may drive it. Connecting makes sure.
	Controllable bool     `json:"controllable,omitempty"`
	Profiles     []string `json:"profiles,omitempty"`
}

func newDevice(adv ble.Advertisement) Device {
	d := Device{
		Identifier: adv.ID, Name: orNull(cmp.Or(adv.SystemName, adv.Name)), LocalName: orNull(adv.Name), RSSI: adv.RSSI, TxPower: adv.TxPower,
		ServiceUUIDs:     convert(adv.ServiceUUIDs, ble.UUID.String),
		ManufacturerData: map[string]ble.Bytes{}, ServiceData: map[string]ble.Bytes{},
		Connected: adv.Connected, Paired: adv.Paired, Via: adv.Via,
	}
	slices.Sort(d.ServiceUUIDs)
	for company, data := range adv.ManufacturerData {
		d.ManufacturerData[fmt.Sprintf("0x%04x", company)] = ble.NewBytes(data)
	}
	for service, data := range adv.ServiceData {
		d.ServiceData[service.String()] = ble.NewBytes(data)
	}
	return d
}

func (h *Hub) advertisedReadings(adv ble.Advertisement) []*decode.Value {
	if profiles, err := h.profiles(); err == nil {
		return profiles.DecodeAdvertisement(adv)
	}
	return nil
}

// explainedDevice adds names and decoded readings.
func (h *Hub) explainedDevice(adv ble.Advertisement) Device {
	d := newDevice(adv)
	d.Decoded = append(decode.Advertisement(adv, h.settings.BTHomeKeys[ble.OwnID(adv.ID)]), h.advertisedReadings(adv)...)
	d.Profiles = h.drivers(adv)
	d.Controllable = len(d.Profiles) > 0
	for _, service := range adv.ServiceUUIDs {
		if name := decode.ServiceName(service); name != "" {
			d.ServiceNames = append(d.ServiceNames, name)
		}
	}
	for company := range adv.ManufacturerData {
		if name := decode.CompanyName(company); name != "" {
			d.Companies = append(d.Companies, name)
		}
	}
	slices.Sort(d.Companies)
	return d
}

// orNull is how results say that there is no such text.
func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// convert never returns nil, so that an empty list is [] in JSON.
func convert[From, To any](items []From, each func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = each(item)
	}
	return converted
}
