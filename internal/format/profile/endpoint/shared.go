package endpoint

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// serialServices are the general-purpose serial ports that chip vendors supply. Having one says nothing about what the
// product is.
var serialServices = []string{
	"6e400001-b5a3-f393-e0a9-e50e24dcca9e", // Nordic UART
	"49535343-fe7d-4ae5-8fa9-9fafd205e455", // Microchip transparent UART
	"4fafc201-1fb5-459e-8fcc-c5c9c331914b", // the ESP32 Arduino examples
}

// SerialService reports whether service is a chip vendor's general-purpose serial port.
func SerialService(service ble.UUID) bool { return slices.Contains(serialServices, service.String()) }

// exampleServices belong to chip vendors' examples. Some products that move have kept one, but nearly every device that
// has one is a development board.
var exampleServices = []ble.UUID{
	ble.MustParseUUID("00001523-1212-efde-1523-785feabcd123"), // Nordic's LED Button
	ble.MustParseUUID("f000aa64-0451-4000-b000-000000000000"), // the TI SensorTag's IO
}

// ExampleService reports whether service is that of a chip vendor's example.
func ExampleService(service ble.UUID) bool { return slices.Contains(exampleServices, service) }

// StandardService reports whether the Bluetooth SIG defines service, such as Immediate Alert.
func StandardService(service ble.UUID) bool {
	n, short := service.Short()
	return short && n>>8 == 0x18
}

// SharedService reports whether unrelated devices are known to advertise service.
func SharedService(service ble.UUID) bool {
	n, short := service.Short()
	if !short {
		return SerialService(service)
	}
	// This range is assigned to companies, and cheap modules use it too, as with FFE0.
	companyRange := n >= 0xfc00
	return StandardService(service) || companyRange || slices.Contains([]uint16{0x1000, 0xae00, 0xae30, 0xdddd}, n)
}

// Distinctive reports whether having a characteristic at this place is enough to recognise a device. That is so for a
// maker's own 128-bit service, and for the control point of a fitness machine.
func (p Place) Distinctive() bool {
	const fitnessMachine, controlPoint = 0x1826, 0x2ad9
	if p.Service == ble.ShortUUID(fitnessMachine) && p.Characteristic == ble.ShortUUID(controlPoint) {
		return true
	}
	return !p.Service.OnBase() && !SerialService(p.Service)
}
