package profile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/product"
)

// lowerings compares d, which has an owner's profile, with the shipped profiles that know the device. It returns a
// clause for each way in which d treats the device as safer than they do.
func (s *Set) lowerings(
	ctx context.Context, d *Device, adv ble.Advertisement, table *ble.Table, read match.ReadFunc,
) (clauses []string) {
	seen := match.Prepare(adv)
	compared := append(slices.Collect(s.near(seen, table)), s.replaced...)
	if sameID := s.Named(d.Profile.ID); sameID != nil && !slices.Contains(compared, sameID) {
		compared = append(compared, sameID)
	}
	for _, known := range compared {
		if known.File != "" || !known.Guarded() {
			continue
		}
		// A hidden name is reason enough to lock raw writes, but not to say that a shipped profile knows the device.
		// That is why nameless is false here.
		knowsDevice := known.spec.lockScore(seen, table) != match.NoFit || known.spec.suggestedBy(table, false)
		if known.ID != d.Profile.ID && !knowsDevice {
			continue
		}
		// Nothing on a device that moves may be benign, because there is no way to tell what an unknown frame does.
		clauses = append(clauses, d.BelowClass(cmp.Or(known.LockOnly(), drive.Body), known.ID)...)
		for _, model := range known.models(ctx, adv, table, read) {
			clauses = append(clauses, d.BelowOutputsOf(model.Driver)...)
		}
	}
	return withoutRepeats(clauses)
}

func withoutRepeats(list []string) (kept []string) {
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// models returns the profile as it applies to a device. If the device's model cannot be told, it returns one Device for
// each variant.
func (p *Profile) models(
	ctx context.Context, adv ble.Advertisement, table *ble.Table, read match.ReadFunc,
) (models []*Device) {
	m := p.applyTo(match.Prepare(adv), table)
	if d, err := m.device(ctx, read); err == nil && d != nil && !d.MustBeAsked {
		return []*Device{d}
	}
	for _, v := range p.spec.Variants {
		if d, err := newDevice(m, v, product.ID{}); err == nil {
			models = append(models, d)
		}
	}
	return models
}

// CheckClass refuses an owner's profile that lowers the class of a device that a shipped profile knows. It needs no
// real device. It tries the devices of the profile's tests, and devices made up from its match rules, including one for
// each name in a shipped profile that its patterns fit.
func CheckClass(p *Profile) error {
	known, err := shipped()
	if err != nil {
		return err
	}
	var shippedNames []match.NamePattern
	for _, other := range known.All() {
		shippedNames = append(shippedNames, other.AdvertisedNames()...)
	}
	ctx := context.Background()
	var clauses []string
	for _, e := range slices.Concat(p.Examples(), example.FromRules(p.spec.Match, p.spec.Endpoints, shippedNames)) {
		d, _ := p.identifyExample(ctx, e)
		if d == nil { // a device that is made up from a rule cannot answer a start-up
			d, _ = setOf(p).Identify(ctx, e.Advertisement(), e.Table(), e.Read)
		}
		if d != nil {
			clauses = append(clauses, known.lowerings(ctx, d, e.Advertisement(), e.Table(), e.Read)...)
		}
	}
	if len(clauses) == 0 {
		return nil
	}
	return ble.Errorf(ble.GuardDenied, "%s lowers the class of a device that moves or heats: %s",
		p.File, strings.Join(withoutRepeats(clauses), "; ")).
		With("path", p.File).With("lock", drive.LowerClassLock).
		WithHint("Raise the class. As it is, the profile drives such a device only after "+
			"`gattkeeper grant DEVICE --unlock %s`.", drive.LowerClassLock)
}
