package profile

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/product"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// This file chooses, among a profile's variants, the one that a device belongs to.

// hasBetterEvidence reports whether the variant can be told by something that counts for more than a name.
func (v *variantSpec) hasBetterEvidence() bool { return len(v.Products)+len(v.Services) > 0 }

// fitsName reports whether the device's name allows it to be the variant.
func (v *variantSpec) fitsName(seen match.Advertisement) bool {
	return seen.NameScore(v.leftOutNames) == 0 && (v.hasBetterEvidence() || v.isChosenByName(seen))
}

// isChosenByName reports whether the name is enough to choose the variant. One that asks for nothing takes any name.
func (v *variantSpec) isChosenByName(seen match.Advertisement) bool {
	return seen.NameScore(v.Names) > 0 || len(v.Names) == 0 && !v.hasBetterEvidence()
}

// isChosenByService reports whether the device has or advertises one of the variant's services. table may be nil.
func (v *variantSpec) isChosenByService(seen match.Advertisement, table *ble.Table) bool {
	return slices.ContainsFunc(v.Services, func(service ble.UUID) bool {
		isIt := func(s *ble.Service) bool { return s.UUID == service }
		return slices.Contains(seen.ServiceUUIDs, service) || table != nil && slices.ContainsFunc(table.Services, isIt)
	})
}

func (v *variantSpec) fitsCondition(values expression.Variables) (bool, error) {
	if v.When == nil {
		return true, nil
	}
	fits, err := v.When.Eval(values)
	return fits != 0, err
}

// named lists the variants that a device's name allows.
func (s *fileSpec) named(seen match.Advertisement) []*variantSpec {
	return slices.DeleteFunc(slices.Clone(s.Variants), func(v *variantSpec) bool { return !v.fitsName(seen) })
}

// variantsFor lists the variants that a device may belong to, going by its advertisement. A variant that is sure to fit
// hides the later ones, as it does when the device is identified.
func (s *fileSpec) variantsFor(seen match.Advertisement) (possible []*variantSpec) {
	id := s.Product.InAdvertisement(seen.Advertisement)
	named := s.named(seen)
	for _, isEvident := range []func(*variantSpec) bool{
		func(v *variantSpec) bool { return id.Fits(v.Products) },
		func(v *variantSpec) bool { return v.isChosenByService(seen, nil) },
		func(v *variantSpec) bool { return v.hasBetterEvidence() && v.isChosenByName(seen) },
	} {
		if v := lists.First(named, isEvident); v != nil && v.When == nil {
			return []*variantSpec{v}
		}
	}
	needsLink := func(variable string) bool { return variable != drive.ProductVariable || id.Number == nil }
	for _, v := range named {
		if v.hasBetterEvidence() || v.When != nil && slices.ContainsFunc(v.When.Uses(), needsLink) {
			possible = append(possible, v)
		} else if fits, err := v.fitsCondition(expression.Variables{drive.ProductVariable: id.Variable()}); fits || err != nil {
			return append(possible, v)
		}
	}
	return possible
}

// canDriveAny reports whether the device can be sent the essential frames of a variant that its name allows.
func (m profileMatch) canDriveAny() bool {
	return slices.ContainsFunc(m.profile.spec.named(m.seen), m.canDrive)
}

func (m profileMatch) canDrive(v *variantSpec) bool {
	return v.Suits(m.profile.spec.Endpoints, m.endpoints)
}

// device returns the profile as it applies to the device, as far as reading can tell. It returns nil for a model that
// the profile leaves out.
func (m profileMatch) device(ctx context.Context, read match.ReadFunc) (*Device, error) {
	spec := m.profile.spec
	id, err := spec.Product.Identify(ctx, m.seen.Advertisement, m.endpoints, read)
	if err != nil {
		return nil, err
	}
	d, err := m.deviceOf(id)
	query := spec.Product.Steps()
	if err != nil || id.IsKnown() || len(query) == 0 || !query.Suits(spec.Endpoints, m.endpoints) {
		return d, err
	}
	if d == nil {
		d, err = newDevice(m, &variantSpec{Models: modelNames{"a model that has not been asked yet"}}, id)
	}
	d.MustBeAsked = true
	return d, err
}

// deviceOf chooses the variant for a product id. The product's text counts first, then a service, and then the name.
func (m profileMatch) deviceOf(id product.ID) (*Device, error) {
	if p := m.profile.spec.Product; p != nil && !p.Optional && !id.IsKnown() {
		return nil, nil
	}
	named, facts := m.profile.spec.named(m.seen), m.facts(id)
	for _, isChosen := range []func(*variantSpec) bool{
		func(v *variantSpec) bool { return id.Fits(v.Products) },
		func(v *variantSpec) bool { return v.isChosenByService(m.seen, m.table) },
		func(v *variantSpec) bool { return v.isChosenByName(m.seen) },
	} {
		for _, v := range named {
			if !isChosen(v) {
				continue
			}
			switch fits, err := v.fitsCondition(facts); {
			case err != nil:
				return nil, err
			case fits && m.canDrive(v):
				return newDevice(m, v, id)
			case fits:
				return nil, nil // do not try a later variant, whose frames are for another model
			}
		}
	}
	return nil, nil
}

// facts returns the variables that are known as soon as the device is identified.
func (m profileMatch) facts(id product.ID) expression.Variables {
	facts := m.profile.spec.Endpoints.Facts(m.endpoints)
	facts[drive.ProductVariable] = id.Variable()
	return facts
}
