package assigned

import (
	"strings"
	"testing"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

func TestNames(t *testing.T) {
	for text, want := range map[string][3]string{
		"180f":                                 {"Battery Service", "", ""},
		"1800":                                 {"Generic Access", "", ""},
		"fe25":                                 {"Apple, Inc.", "", ""},
		"6e400001-b5a3-f393-e0a9-e50e24dcca9e": {"Nordic UART Service", "", ""},
		"2a19":                                 {"", "Battery Level", ""},
		"2a5f":                                 {"", "PLX Continuous Measurement", ""},
		"6e400002-b5a3-f393-e0a9-e50e24dcca9e": {"", "Nordic UART RX", ""},
		"2902":                                 {"", "", "Client Characteristic Configuration"},
		"00002a19-1212-efde-1523-785feabcd123": {},
		"0001180f":                             {},
		"2724":                                 {},
		"ffe0":                                 {},
	} {
		u := ble.MustParseUUID(text)
		if got := [3]string{ServiceName(u), CharacteristicName(u), DescriptorName(u)}; got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestCompanyName(t *testing.T) {
	for id, want := range map[uint16]string{
		0x0000: "Ericsson Technology Licensing", 0x004c: "Apple, Inc.", 0x0380: `LLC "MEGA-F service"`, 0xf000: "", 0xffff: "",
	} {
		if got := CompanyName(id); got != want {
			t.Errorf("%04x is %q, want %q", id, got, want)
		}
	}
}

func TestCharacteristicSlugsAreUnique(t *testing.T) {
	owners := map[string]string{}
	for key, name := range names() {
		if strings.HasPrefix(key, "c ") {
			if other, taken := owners[Slug(name)]; taken {
				t.Errorf("%s and %s are both %s", key, other, Slug(name))
			}
			owners[Slug(name)] = key
		}
	}
}

func TestSlug(t *testing.T) {
	for name, want := range map[string]string{
		"Battery Level": "battery_level", "Battery-Level": "battery_level", " battery  level ": "battery_level",
		"Magnetic Flux Density - 2D": "magnetic_flux_density_2d", "(Advanced) Factory reset": "advanced_factory_reset", "-": "",
	} {
		if got := Slug(name); got != want {
			t.Errorf("Slug(%q) = %q, want %q", name, got, want)
		}
	}
}

func FuzzSlug(f *testing.F) {
	f.Add("İ Battery-Level")
	f.Fuzz(func(t *testing.T, name string) {
		if slug := Slug(name); Slug(slug) != slug {
			t.Errorf("%q becomes %q, then %q", name, slug, Slug(slug))
		}
	})
}
