package profile

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// matchSpec is one way to recognise a device. All that it gives must hold.
type matchSpec struct {
	Line     yamlfile.Line
	Names    []namePattern `yaml:"name" jsonschema:"The advertised name must fit one of these, in any case. * is any text, ? any character, and [0-9] one of a set."`
	Service  *ble.UUID     `yaml:"service" jsonschema:"A service that must be advertised."`
	Data     *dataSpec     `yaml:"data" jsonschema:"Manufacturer or service data that must be advertised."`
	Endpoint identifier    `yaml:"endpoint" jsonschema:"An endpoint that the device must have. Scans cannot see this."`
}

func (m *matchSpec) String() string {
	var parts []string
	if len(m.Names) > 0 {
		parts = append(parts, "name "+strings.Join(mapped(m.Names, func(p namePattern) string { return p.written }), ", "))
	}
	if m.Service != nil {
		parts = append(parts, "advertised service "+m.Service.Compact())
	}
	if m.Data != nil {
		parts = append(parts, m.Data.String())
	}
	if m.Endpoint != "" {
		parts = append(parts, "its "+string(m.Endpoint)+" characteristic")
	}
	return strings.Join(parts, " with ")
}

// specificity is 0 unless the advertisement has all that m asks of it, and m asks something.
// A whole name counts for more than a pattern, that for more than data, and that for more than a service.
func (m *matchSpec) specificity(seen sighting) (score int) {
	if len(m.Names) > 0 {
		if score = 4 * seen.fits(m.Names); score == 0 {
			return 0
		}
	}
	if m.Data != nil {
		if score += 2; !seen.has(m.Data) {
			return 0
		}
	}
	if m.Service != nil {
		if score++; !slices.Contains(seen.ServiceUUIDs, *m.Service) {
			return 0
		}
	}
	return score
}

func (m *matchSpec) asksOfAdvertisement() bool {
	return len(m.Names) > 0 || m.Service != nil || m.Data != nil
}

// sighting is an advertisement, with its names ready to compare.
type sighting struct {
	ble.Advertisement
	names []string
}

func sight(adv ble.Advertisement) sighting {
	seen := sighting{Advertisement: adv}
	for _, name := range []string{adv.Name, adv.SystemName} {
		if name = comparableName(name); name != "" {
			seen.names = append(seen.names, name)
		}
	}
	return seen
}

// comparableName drops the padding and control bytes that devices put in names. A slash would stop path.Match's *.
func comparableName(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(ble.CleanText(name))), "/", "\x00")
}

// fits is 2 if a name equals one of patterns, 1 if it only fits one, and otherwise 0.
func (s sighting) fits(patterns []namePattern) (best int) {
	for _, pattern := range patterns {
		for _, name := range s.names {
			if name == pattern.glob {
				return 2
			}
			if pattern.literal {
				continue
			}
			if ok, _ := path.Match(pattern.glob, name); ok {
				best = 1
			}
		}
	}
	return best
}

func (s sighting) has(d *dataSpec) bool { return d.in(s.Advertisement) != nil }

type namePattern struct {
	written, glob string
	// literal says that it has no wildcard, so that only an equal name fits.
	literal bool
}

var wildcards = lazyRegexp(`\[[^\]]*\]|[*?\s]`)

func (p *namePattern) UnmarshalText(text []byte) error {
	*p = namePattern{string(text), comparableName(string(text)), !bytes.ContainsAny(text, `*?[\`)}
	if _, err := path.Match(p.glob, ""); err != nil {
		return yamlfile.Invalid("%s is not a name pattern", ble.Quote(p.written)).WithHint(`Close each [ with ], or write \[ for the bracket itself.`)
	}
	fixed := p.glob
	if !p.literal {
		fixed = wildcards().ReplaceAllString(p.glob, "")
	}
	if len(fixed) < 2 {
		return yamlfile.Invalid("the name %s would fit unrelated devices", ble.Quote(p.written)).WithHint("Give at least two characters of the name.")
	}
	return nil
}

// dataSpec picks manufacturer data or service data out of an advertisement.
type dataSpec struct {
	Company *yamlfile.CompanyID `yaml:"company" jsonschema:"The company id of manufacturer data, such as 0x005d."`
	Service *ble.UUID           `yaml:"service" jsonschema:"The UUID of service data."`
	Prefix  ble.Hex             `yaml:"prefix" jsonschema:"What the data must begin with."`
	Mask    ble.Hex             `yaml:"mask" jsonschema:"The bits of the prefix that count."`
	Length  offset              `yaml:"length" jsonschema:"How many bytes the data must have."`
}

// Validate implements yamlfile.Validator.
func (d *dataSpec) Validate() error {
	switch {
	case (d.Company == nil) == (d.Service == nil):
		return yamlfile.Invalid("advertised data needs either `company:` or `service:`")
	case d.Mask != nil && (len(d.Mask) != len(d.Prefix) || !slices.ContainsFunc(d.Mask, func(b byte) bool { return b != 0 })):
		return yamlfile.Invalid("the mask must be as long as the prefix, and not all zero")
	}
	return nil
}

// in is nil unless adv has data that fits.
func (d *dataSpec) in(adv ble.Advertisement) (data []byte) {
	if d.Company != nil {
		data = adv.ManufacturerData[uint16(*d.Company)]
	} else {
		data = adv.ServiceData[*d.Service]
	}
	if len(data) < len(d.Prefix) || d.Length != 0 && len(data) != int(d.Length) {
		return nil
	}
	for i, want := range d.Prefix {
		differing := data[i] ^ want
		if d.Mask != nil {
			differing &= d.Mask[i]
		}
		if differing != 0 {
			return nil
		}
	}
	return data
}

func (d *dataSpec) String() (text string) {
	if d.Company != nil {
		text = fmt.Sprintf("manufacturer data 0x%04x", uint16(*d.Company))
	} else {
		text = "service data " + d.Service.Compact()
	}
	if d.Length != 0 {
		text += fmt.Sprintf(" of %d bytes", d.Length)
	}
	if len(d.Prefix) > 0 {
		text += fmt.Sprintf(" beginning %x", []byte(d.Prefix))
	}
	return text
}
