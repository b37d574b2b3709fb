package profile

import (
	"cmp"
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Candidates lists the profiles that a device fits by its advertisement alone, apart from lock-only ones.
func (s *Set) Candidates(adv ble.Advertisement) (found []*Profile) {
	seen := sight(adv)
	for _, p := range s.profiles {
		if p.spec.LockOnly == "" && p.spec.candidate(seen) {
			found = append(found, p)
		}
	}
	return found
}

// Suspects lists every profile whose locks and forbidden list may apply to a device, the best fit first. It errs
// towards yes: a model that is left out, or whose name is hidden, is included. If table is nil, the device may have
// any endpoint that a rule asks for beside its advertisement.
func (s *Set) Suspects(adv ble.Advertisement, table *ble.Table) (found []*Profile) {
	seen := sight(adv)
	for _, list := range [][]*Profile{s.profiles, s.replaced} {
		for _, p := range list {
			if p.spec.fit(seen, table) >= 0 || p.spec.suggestedBy(table, len(seen.names) == 0) {
				found = append(found, p)
			}
		}
	}
	// The owner's profile is the one that would drive the device, so messages and grants should name that.
	rank := func(p *Profile) int {
		fit := p.spec.fit(seen, table)
		if fit >= 0 && p.File != "" {
			return guardedRank + fit
		}
		return fit
	}
	slices.SortStableFunc(found, func(a, b *Profile) int { return cmp.Compare(rank(b), rank(a)) })
	return found
}

// LockedBy is the first of the Suspects that is guarded, or nil.
func (s *Set) LockedBy(adv ble.Advertisement, table *ble.Table) *Profile {
	return first(s.Suspects(adv, table), (*Profile).Guarded)
}

// fit is the specificity of the best rule that holds, or -1 if none does. It takes a nil table as Suspects does.
func (s *fileSpec) fit(seen sighting, table *ble.Table) int {
	best := -1
	for _, rule := range s.Match {
		score := rule.specificity(seen)
		if score == 0 && (rule.asksOfAdvertisement() || table == nil) {
			continue
		}
		if rule.Endpoint == "" || table == nil || s.Endpoints[rule.Endpoint].anyIn(table) {
			best = max(best, score)
		}
	}
	return best
}

func (s *fileSpec) advertised(seen sighting) bool {
	return slices.ContainsFunc(s.Match, func(m *matchSpec) bool { return m.specificity(seen) > 0 })
}

func (s *fileSpec) candidate(seen sighting) bool {
	return s.advertised(seen) && slices.ContainsFunc(s.Variants, seen.admits)
}

func (s sighting) admits(v *variantSpec) bool { return len(v.Names) == 0 || s.fits(v.Names) > 0 }

// suggestedBy reports whether table has a distinctive endpoint, or on a nameless device, one that frames go to.
// A lock-only profile goes by its rules alone, since many of those families borrow a chip vendor's example service.
func (s *fileSpec) suggestedBy(table *ble.Table, nameless bool) bool {
	if table == nil || s.LockOnly != "" {
		return false
	}
	for c := range table.Characteristics() {
		distinctive := placeSpec{Service: c.Service, Characteristic: c.UUID}.distinctive()
		for name, places := range s.Endpoints {
			if (distinctive || nameless) && places.includes(c) && (distinctive || s.writes(name)) {
				return true
			}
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
	// weak says that each rule that holds rests on a name that any device might have.
	weak bool
}

// Both outweigh any rule's specificity.
const guardedRank, describedRank = 200, 100

// matches lists the best first, and leaves out lock-only profiles.
func (s *Set) matches(adv ble.Advertisement, table *ble.Table) (found []match) {
	seen := sight(adv)
	for _, p := range s.profiles {
		if p.spec.LockOnly != "" {
			continue
		}
		m := match{profile: p, endpoints: p.spec.locate(table), rank: -1, weak: p.Guarded()}
		for _, rule := range p.spec.Match {
			score := rule.specificity(seen)
			if (score > 0 || !rule.asksOfAdvertisement()) && (rule.Endpoint == "" || m.endpoints[rule.Endpoint].found != nil) {
				m.rank, m.weak = max(m.rank, score), m.weak && rule.restsOnStockName(seen)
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
// A shipped profile gives way to a lock-only one that outranks it, and the owner's never does.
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
			best.Assumed = m.weak && m.endpoints.onSharedServices(d.variant.frames())
		}
	}
	switch {
	case best == nil:
	case best.Profile.File != "":
		best.Lowers = s.lowered(ctx, best, adv, table, read)
	case s.lockOnlyRank(sight(adv), table) > bestRank:
		return nil, nil
	}
	return best, nil
}

// lockOnlyRank is the rank of the lock-only profile that fits best, or -1 if none fits.
func (s *Set) lockOnlyRank(seen sighting, table *ble.Table) int {
	best := -1
	for _, p := range s.profiles {
		if p.spec.LockOnly == "" {
			continue
		}
		if fit := p.spec.fit(seen, table); fit >= 0 {
			best = max(best, guardedRank+fit)
		}
	}
	return best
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
