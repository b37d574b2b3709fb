package profile

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// longestShortName is the most characters of a name that unrelated makers may well pick too.
const longestShortName = 4

// stockNames begin the names that radio modules and chip vendors' examples have until someone changes them.
var stockNames = []string{"hmsoft", "mlt-bt05", "cc41", "jdy-", "hc-0", "nordic_uart", "esp32", "ac695x"}

func stockName(name string) bool {
	return utf8.RuneCountInString(name) <= longestShortName ||
		slices.ContainsFunc(stockNames, func(stock string) bool { return strings.HasPrefix(name, stock) })
}

// restsOnStockName reports whether a rule that holds has nothing to go on but a short or stock name.
func (m *matchSpec) restsOnStockName(seen sighting) bool {
	if len(m.Names) == 0 || m.Data != nil || m.Service != nil && !sharedService(*m.Service) {
		return false
	}
	telling := sighting{names: slices.DeleteFunc(slices.Clone(seen.names), stockName)}
	return telling.fits(m.Names) == 0
}

// onSharedServices reports whether every one of frames goes to a service that unrelated devices have too.
func (l located) onSharedServices(frames []*frameSpec) bool {
	return !slices.ContainsFunc(frames, func(f *frameSpec) bool {
		place, found := l[f.target()]
		return found && !sharedService(place.Service)
	})
}

// Assumed is the guarded profile that a device's short or stock name suggests, if that profile uses a shared service.
// It needs no connection, so that a grant can name the model. It is nil for any other device.
func (s *Set) Assumed(adv ble.Advertisement) *Profile {
	p, seen := s.LockedBy(adv, nil), sight(adv)
	if p == nil || slices.Contains(s.replaced, p) || !slices.ContainsFunc(p.Services(), sharedService) {
		return nil
	}
	for _, rule := range p.spec.Match {
		if rule.specificity(seen) > 0 && !rule.restsOnStockName(seen) {
			return nil
		}
	}
	return p
}
