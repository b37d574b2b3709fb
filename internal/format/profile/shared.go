package profile

import (
	"cmp"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// serialServices are byte pipes that chip vendors supply, and that say nothing of the product.
var serialServices = []string{
	"6e400001-b5a3-f393-e0a9-e50e24dcca9e", // Nordic UART
	"49535343-fe7d-4ae5-8fa9-9fafd205e455", // Microchip transparent UART
	"4fafc201-1fb5-459e-8fcc-c5c9c331914b", // the ESP32 Arduino examples
}

func serial(service ble.UUID) bool { return slices.Contains(serialServices, service.String()) }

// sharedService reports whether unrelated devices are known to advertise service: the
// standard services, the range of companies and cheap modules such as FFE0, and a few strays.
func sharedService(service ble.UUID) bool {
	n, short := service.Short()
	return serial(service) || short && (n>>8 == 0x18 || n >= 0xfc00 || slices.Contains([]uint16{0xae00, 0xae30, 0xdddd}, n))
}

// distinctive reports whether having the place is enough to tell a device's maker, or that it is a fitness machine
// that can be controlled.
func (p placeSpec) distinctive() bool {
	const fitnessMachine, controlPoint = 0x1826, 0x2ad9
	if p.Service == ble.ShortUUID(fitnessMachine) && p.Characteristic == ble.ShortUUID(controlPoint) {
		return true
	}
	return !p.Service.OnBase() && !serial(p.Service)
}

// pipe reports whether the profile only passes the caller's bytes on, and so claims nothing about the device.
func (s *fileSpec) pipe() bool {
	return s.LockOnly == "" && len(s.Readings) == 0 && !slices.ContainsFunc(s.Variants, func(v *variantSpec) bool {
		return len(v.essentialFrames()) > 0 || slices.ContainsFunc(v.Commands, func(c *commandSpec) bool { return !c.raw() })
	})
}

// checkMatchRules refuses a rule that unrelated devices would fit. A serial service is enough only for a pipe.
func (s *fileSpec) checkMatchRules() error {
	if len(s.Match) == 0 {
		return s.Keys.Line("match").Errorf("there is no way to match the device")
	}
	pipe := s.pipe()
	for _, m := range s.Match {
		byData := m.Data != nil && (len(m.Data.Prefix) > 0 || m.Data.Length > 0)
		byService := m.Service != nil && (!sharedService(*m.Service) || pipe && serial(*m.Service))
		byEndpoint := m.Endpoint != "" && !slices.ContainsFunc(s.Endpoints[m.Endpoint], func(p placeSpec) bool {
			return !p.distinctive() && (!pipe || !serial(p.Service))
		})
		if len(m.Names) == 0 && !byData && !byService && !byEndpoint {
			return m.Line.Errorf("unrelated devices would fit this rule (%s)", cmp.Or(m.String(), "empty")).
				WithHint("Add the device's name to it, or a prefix of its advertised data.")
		}
	}
	return nil
}
