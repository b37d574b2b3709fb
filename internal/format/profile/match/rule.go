// Package match holds the rules by which a profile recognises a device: by its advertised name, services and data, and
// by its endpoints.
package match

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// ReadFunc reads a characteristic of a connected device.
type ReadFunc = func(context.Context, *ble.Characteristic) ([]byte, error)

// Rule is one way to recognise a device. Every condition that it gives must hold.
type Rule struct {
	Line     yamlfile.Line
	Names    []NamePattern     `yaml:"name" jsonschema:"The advertised name must fit one of these, in any case. * is any text, ? any character, and [0-9] one of a set."`
	Service  *ble.UUID         `yaml:"service" jsonschema:"A service that must be advertised."`
	Data     *Data             `yaml:"data" jsonschema:"Manufacturer or service data that must be advertised."`
	Endpoint scalar.Identifier `yaml:"endpoint" jsonschema:"An endpoint that the device must have. Scans cannot see this."`
}

func (m *Rule) String() string {
	var parts []string
	if len(m.Names) > 0 {
		parts = append(parts, "name "+strings.Join(lists.Map(m.Names, NamePattern.String), ", "))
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

// Specificity scores how closely the advertisement fits the rule. It is 0 if the advertisement lacks something that
// the rule asks for, or if the rule asks nothing of it. An exact name scores more than a name pattern, a pattern
// more than data, and data more than a service.
func (m *Rule) Specificity(seen Advertisement) (score int) {
	if len(m.Names) > 0 {
		score = 4 * seen.NameScore(m.Names)
		if score == 0 {
			return 0
		}
	}
	if m.Data != nil {
		if m.Data.In(seen.Advertisement) == nil {
			return 0
		}
		score += 2
	}
	if m.Service != nil {
		if !slices.Contains(seen.ServiceUUIDs, *m.Service) {
			return 0
		}
		score++
	}
	return score
}

func (m *Rule) asksOfAdvertisement() bool {
	return len(m.Names) > 0 || m.Service != nil || m.Data != nil
}

// reliesOnStockName reports whether the only evidence for the rule is a short or stock name.
// Call it only for a rule that the advertisement fits.
func (m *Rule) reliesOnStockName(seen Advertisement) bool {
	hasOwnService := m.Service != nil && !endpoint.SharedService(*m.Service)
	if len(m.Names) == 0 || m.Data != nil || hasOwnService {
		return false
	}
	withoutStockNames := Advertisement{names: slices.DeleteFunc(slices.Clone(seen.names), IsStockName)}
	return withoutStockNames.NameScore(m.Names) == 0
}

// Rules is a profile's rules. A device needs to fit only one of them.
type Rules []*Rule

// NoFit is the score of a device that fits no rule.
const NoFit = -1

// FitAdvertisement reports whether the advertisement fits any rule, whatever endpoint that rule also asks for.
func (rules Rules) FitAdvertisement(seen Advertisement) bool {
	return slices.ContainsFunc(rules, func(m *Rule) bool { return m.Specificity(seen) > 0 })
}

// RelyOnStockName reports whether every rule that the advertisement fits has only a short or stock name as evidence.
func (rules Rules) RelyOnStockName(seen Advertisement) bool {
	return !slices.ContainsFunc(rules, func(m *Rule) bool {
		return m.Specificity(seen) > 0 && !m.reliesOnStockName(seen)
	})
}

// LockScore returns the highest Specificity among the rules that a device may fit, or NoFit. It decides what is
// locked, so it is generous. If table is nil, the device is assumed to have the endpoint that a rule asks for,
// provided that its advertisement fits that rule.
func (rules Rules) LockScore(seen Advertisement, endpoints endpoint.Map, table *ble.Table) int {
	best := NoFit
	for _, rule := range rules {
		score := rule.Specificity(seen)
		if score == 0 && (rule.asksOfAdvertisement() || table == nil) {
			continue
		}
		if rule.Endpoint == "" || table == nil || endpoints[rule.Endpoint].AnyIn(table) {
			best = max(best, score)
		}
	}
	return best
}

// DriveScore returns the highest Specificity among the rules that a connected device fits, or NoFit. It decides what
// is driven, so a rule's endpoint must have been located. onlyStockName is true if each of those rules has only a
// short or stock name as evidence.
func (rules Rules) DriveScore(seen Advertisement, endpoints endpoint.Located) (best int, onlyStockName bool) {
	best = NoFit
	onlyStockName = true
	for _, rule := range rules {
		score := rule.Specificity(seen)
		fitsAdvertisement := score > 0 || !rule.asksOfAdvertisement()
		hasEndpoint := rule.Endpoint == "" || endpoints[rule.Endpoint].Found != nil
		if fitsAdvertisement && hasEndpoint {
			best = max(best, score)
			onlyStockName = onlyStockName && rule.reliesOnStockName(seen)
		}
	}
	return best, onlyStockName
}

// CheckSpecific refuses a rule that unrelated devices would fit. A serial service is specific enough only if
// passThrough is set, which is for a profile that only passes on the caller's bytes.
func (rules Rules) CheckSpecific(endpoints endpoint.Map, passThrough bool) error {
	allowedSerial := func(service ble.UUID) bool { return passThrough && endpoint.SerialService(service) }
	tooCommon := func(p endpoint.Place) bool { return !p.Distinctive() && !allowedSerial(p.Service) }
	for _, m := range rules {
		byData := m.Data != nil && (len(m.Data.Prefix) > 0 || m.Data.Length > 0)
		byService := m.Service != nil && (!endpoint.SharedService(*m.Service) || allowedSerial(*m.Service))
		byEndpoint := m.Endpoint != "" && !slices.ContainsFunc(endpoints[m.Endpoint], tooCommon)
		if len(m.Names) == 0 && !byData && !byService && !byEndpoint {
			return m.Line.Errorf("unrelated devices would fit this rule (%s)", cmp.Or(m.String(), "empty")).
				WithHint("Add the device's name to it, or a prefix of its advertised data.")
		}
	}
	return nil
}
