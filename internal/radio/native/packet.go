package native

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Packet is one report from the system about a device. Several packets are merged into an advertisement.
type Packet struct {
	ble.Advertisement
	// Sections are the parts of the packet that the system has not decoded.
	Sections []Section
}

// Section is one AD structure of an advertising packet.
type Section struct {
	Type byte
	Data []byte
}

// ManufacturerSection is the type of manufacturer data.
const ManufacturerSection = 0xff

// These map a section's type (Assigned Numbers, 2.3) to the width in bytes of the UUIDs in it.
var (
	serviceLists = map[byte]int{0x02: 2, 0x03: 2, 0x04: 4, 0x05: 4, 0x06: 16, 0x07: 16}
	serviceData  = map[byte]int{0x16: 2, 0x20: 4, 0x21: 16}
)

// UUIDOf makes a UUID from 2, 4 or 16 bytes, the most significant first. Any other length gives the zero UUID.
func UUIDOf(b []byte) (uuid ble.UUID) {
	switch len(b) {
	case 2:
		return ble.ShortUUID(uint32(binary.BigEndian.Uint16(b)))
	case 4:
		return ble.ShortUUID(binary.BigEndian.Uint32(b))
	case len(uuid):
		return ble.UUID(b)
	}
	return uuid
}

// uuidOnAir is UUIDOf for bytes in the order of a packet, the least significant first.
func uuidOnAir(b []byte) ble.UUID {
	b = slices.Clone(b)
	slices.Reverse(b)
	return UUIDOf(b)
}

// decoded returns the packet's advertisement with its sections decoded into it. It ignores a section that is too short
// for its type.
func (p Packet) decoded() ble.Advertisement {
	const shortName, completeName, txPower = 0x08, 0x09, 0x0a
	adv := p.Advertisement
	for _, s := range p.Sections {
		switch width := cmp.Or(serviceLists[s.Type], serviceData[s.Type]); {
		case serviceLists[s.Type] > 0:
			for rest := s.Data; len(rest) >= width; rest = rest[width:] {
				adv.ServiceUUIDs = append(adv.ServiceUUIDs, uuidOnAir(rest[:width]))
			}
		case width > 0 && len(s.Data) >= width:
			service := uuidOnAir(s.Data[:width])
			adv.ServiceData = overlaid(adv.ServiceData, map[ble.UUID][]byte{service: s.Data[width:]})
		case s.Type == ManufacturerSection && len(s.Data) >= 2:
			company := binary.LittleEndian.Uint16(s.Data)
			adv.ManufacturerData = overlaid(adv.ManufacturerData, map[uint16][]byte{company: s.Data[2:]})
		case s.Type == completeName, s.Type == shortName && adv.Name == "":
			adv.Name = ble.LossyText([]byte(strings.TrimRight(string(s.Data), "\x00")))
		case s.Type == txPower && len(s.Data) == 1:
			adv.TxPower = new(int(int8(s.Data[0])))
		}
	}
	// macOS says "not available" with 127, and Windows "out of range" with -127.
	if adv.RSSI != nil && (*adv.RSSI == 127 || *adv.RSSI == -127) {
		adv.RSSI = nil
	}
	return adv
}

// maxEntries limits each list and map of one device, since some devices advertise a counter in place of an id.
const maxEntries = 64

// overlaid returns the entries of both maps, with those of news winning, and modifies neither. If old is full, its
// entries are dropped.
func overlaid[K comparable](old, news map[K][]byte) map[K][]byte {
	if len(news) == 0 {
		return old
	}
	if len(old) == 0 || len(old) >= maxEntries {
		return news
	}
	both := maps.Clone(old)
	maps.Copy(both, news)
	return both
}

// merged returns old updated with news. It modifies neither, since their maps and slices are shared.
func merged(old, news ble.Advertisement) ble.Advertisement {
	// Keep the longer name: an advertisement may shorten a name that the scan response gives in full.
	if strings.HasPrefix(old.Name, news.Name) {
		news.Name = old.Name
	}
	services := slices.Clip(old.ServiceUUIDs)
	for _, uuid := range news.ServiceUUIDs {
		if !slices.Contains(services, uuid) && len(services) < maxEntries {
			services = append(services, uuid)
		}
	}
	manufacturerData := ble.MergeManufacturerData(old.ManufacturerData, news.ManufacturerData)
	if len(manufacturerData) > maxEntries {
		manufacturerData = news.ManufacturerData
	}
	return ble.Advertisement{
		ID:               news.ID,
		Name:             news.Name,
		SystemName:       cmp.Or(news.SystemName, old.SystemName),
		RSSI:             cmp.Or(news.RSSI, old.RSSI),
		TxPower:          cmp.Or(news.TxPower, old.TxPower),
		ServiceUUIDs:     services,
		ManufacturerData: manufacturerData,
		ServiceData:      overlaid(old.ServiceData, news.ServiceData),
		Connected:        old.Connected || news.Connected,
		Paired:           old.Paired || news.Paired,
	}
}

// named uses the system's name for a device that advertises none, and clears SystemName if it equals Name.
func named(adv ble.Advertisement) ble.Advertisement {
	adv.Name = cmp.Or(adv.Name, adv.SystemName)
	if adv.SystemName == adv.Name {
		adv.SystemName = ""
	}
	return adv
}
