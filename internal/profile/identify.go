package profile

import (
	"cmp"
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/yamlfile"
)

// Candidates lists the profiles that a device fits by its advertisement alone.
func (s *Set) Candidates(adv ble.Advertisement) []*Profile {
	seen := sight(adv)
	return s.filter(func(spec *fileSpec) bool { return spec.candidate(seen) })
}

// Suspects lists every profile whose locks and forbidden list may apply to a device. It
// errs towards yes: a model that is left out, or whose name or table is hidden, is included.
// table may be nil.
func (s *Set) Suspects(adv ble.Advertisement, table *ble.Table) []*Profile {
	seen := sight(adv)
	return s.filter(func(spec *fileSpec) bool {
		return spec.advertised(seen) || table != nil && len(table.Filter(func(c *ble.Characteristic) bool {
			return spec.betrayedBy(c, len(seen.names) == 0)
		})) > 0
	})
}

func (s *Set) filter(keep func(*fileSpec) bool) (kept []*Profile) {
	for _, p := range s.profiles {
		if keep(p.spec) {
			kept = append(kept, p)
		}
	}
	return kept
}

func (s *fileSpec) advertised(seen sighting) bool {
	return slices.ContainsFunc(s.Match, func(m *matchSpec) bool { return m.specificity(seen) > 0 })
}

func (s *fileSpec) candidate(seen sighting) bool {
	return s.advertised(seen) && slices.ContainsFunc(s.Variants, seen.admits)
}

func (s sighting) admits(v *variantSpec) bool { return len(v.Names) == 0 || s.fits(v.Names) > 0 }

// betrayedBy reports whether c is a distinctive endpoint, or on a nameless device, one that frames go to.
func (s *fileSpec) betrayedBy(c *ble.Characteristic, nameless bool) bool {
	for name, places := range s.Endpoints {
		if !places.includes(c) {
			continue
		}
		if (placeSpec{Service: c.Service}).distinctive() || nameless && s.writes(name) {
			return true
		}
	}
	return false
}

func (s *fileSpec) writes(endpoint identifier) bool {
	return slices.ContainsFunc(s.Variants, func(v *variantSpec) bool {
		return slices.ContainsFunc(v.frames(), func(f *frameSpec) bool { return f.target() == endpoint })
	})
}

// match is a profile that fits a device, as far as can be told without a read.
type match struct {
	profile   *Profile
	endpoints located
	rank      int
}

// matches lists the best first.
func (s *Set) matches(adv ble.Advertisement, table *ble.Table) (found []match) {
	const guardedRank, describedRank = 200, 100 // both outweigh any rule's specificity
	seen := sight(adv)
	for _, p := range s.profiles {
		m := match{p, p.spec.locate(table), -1}
		for _, rule := range p.spec.Match {
			score := rule.specificity(seen)
			if (score > 0 || !rule.asksOfAdvertisement()) && (rule.Endpoint == "" || m.endpoints[rule.Endpoint].found != nil) {
				m.rank = max(m.rank, score)
			}
		}
		if m.rank < 0 || len(m.endpoints) == 0 || len(m.variants(seen)) == 0 {
			continue
		}
		if p.Guarded() {
			m.rank += guardedRank
		} else if !p.spec.pipe() {
			m.rank += describedRank
		}
		found = append(found, m)
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Compare(b.rank, a.rank) })
	return found
}

// variants lists those that the name admits, if the device can take the frames of any.
func (m match) variants(seen sighting) []*variantSpec {
	admitted := slices.DeleteFunc(slices.Clone(m.profile.spec.Variants), func(v *variantSpec) bool { return !seen.admits(v) })
	if !slices.ContainsFunc(admitted, func(v *variantSpec) bool { return m.endpoints.takes(v.essentialFrames()) }) {
		return nil
	}
	return admitted
}

// Identify finds a connected device's profile, and returns nil if it has none. Guarded
// profiles come first and plain byte pipes last; then the more specific rule wins, and a tie is an
// error. It calls read only for a product id, and never guesses at one that it fails to read.
func (s *Set) Identify(ctx context.Context, adv ble.Advertisement, table *ble.Table, read func(context.Context, *ble.Characteristic) ([]byte, error)) (*Device, error) {
	var best *Device
	bestRank := -1
	for _, m := range s.matches(adv, table) {
		if m.rank < bestRank {
			break
		}
		d, err := m.device(ctx, adv, read)
		switch {
		case err != nil:
			return nil, err
		case d != nil && best != nil:
			ids := []string{best.Profile.ID, d.Profile.ID}
			return nil, yamlfile.Invalid("the profiles %s and %s fit the device equally well", ids[0], ids[1]).With("profiles", ids).
				WithHint("The owner can remove one, make its match rule more specific, or give it the other's id to replace that.")
		case d != nil:
			best, bestRank = d, m.rank
		}
	}
	return best, nil
}

// device is nil for a model that the profile leaves out.
func (m match) device(ctx context.Context, adv ble.Advertisement, read readFunc) (d *Device, err error) {
	var productID *int
	if product := m.profile.spec.Product; product != nil {
		if productID, err = product.identify(ctx, adv, m.endpoints, read); err != nil || productID == nil && !product.Optional {
			return nil, err
		}
	}
	for _, v := range m.variants(sight(adv)) {
		fits := int64(1)
		if v.When != nil {
			if fits, err = v.When.whole(variables{productVariable: productNumber(productID)}); err != nil {
				return nil, err
			}
		}
		if fits == 0 {
			continue
		}
		if !m.endpoints.takes(v.essentialFrames()) {
			break // a later variant is another model's layout
		}
		return newDevice(m.profile, v, m.endpoints, productID)
	}
	return nil, nil
}
