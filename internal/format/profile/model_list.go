package profile

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
)

// Support is what a profile does for a model.
type Support string

// The kinds of support.
const (
	// Driven is for a model that has an output or a command.
	Driven Support = "driven"
	// Read is for a model that has only readings.
	Read Support = "read"
	// Locked is for a model that may move or heat, and is only recognised and locked.
	Locked Support = "locked"
	// Unsupported is for a model that is left out of a profile that locks nothing.
	Unsupported Support = "unsupported"
)

// Model is one model of a profile, as a person would look for it.
type Model struct {
	Name    string  `json:"name"`
	Support Support `json:"support"`
	// Why is the reason for which the model is neither driven nor read, if the profile gives one.
	Why string `json:"why,omitempty"`
	// Offers names the outputs and commands of a model that is driven. For one that is read, it names the quantities
	// that the profile decodes, of which the model may have only some.
	Offers []string `json:"offers,omitempty"`

	Profile *Profile `json:"-"`
	// Variant has the outputs and commands. It is empty for a model that is left out.
	Variant drive.Variant `json:"-"`
}

// Is reports whether the two are the same model.
func (m Model) Is(other Model) bool {
	return m.Profile == other.Profile && m.Name == other.Name && m.Support == other.Support
}

// Models lists the models that the profile knows. A profile that names none has one, with the profile's own name.
func (p *Profile) Models() []Model { return p.modelsIn(p.spec.Variants, p.spec.LeftOut) }

// ModelsAdvertising lists the models that a device may be, going by its advertised name alone.
func (p *Profile) ModelsAdvertising(name string) []Model {
	seen := match.Prepare(ble.Advertisement{Name: name})
	if seen.NameScore(p.AdvertisedNames()) == 0 {
		return nil
	}
	if named := p.spec.leftOutByName(seen); named != nil {
		return p.modelsIn(nil, []*leftOutSpec{named})
	}
	variants := p.spec.variantsFor(seen)
	if slices.ContainsFunc(variants, func(v *variantSpec) bool { return len(v.Names) > 0 }) {
		return p.modelsIn(variants, nil)
	}
	hasOtherNames := func(l *leftOutSpec) bool { return len(l.Names) > 0 }
	return p.modelsIn(variants, slices.DeleteFunc(slices.Clone(p.spec.LeftOut), hasOtherNames))
}

// AdvertisedNames lists the names that the profile's rules and variants look for.
func (p *Profile) AdvertisedNames() (names []match.NamePattern) {
	for _, rule := range p.spec.Match {
		names = append(names, rule.Names...)
	}
	for _, v := range p.spec.Variants {
		names = append(names, v.Names...)
	}
	return names
}

// modelsIn lists the models of some of the profile's variants, and of some of its entries under left_out.
func (p *Profile) modelsIn(variants []*variantSpec, leftOut []*leftOutSpec) (models []Model) {
	add := func(names modelNames, m Model) {
		for _, name := range names {
			m.Name = name
			if !slices.ContainsFunc(models, m.Is) {
				models = append(models, m)
			}
		}
	}
	for _, v := range variants {
		add(v.Models, p.modelOf(v))
	}
	// The profile's own models have no variant of their own, so they get the last, which is the most general.
	if last := p.spec.Variants[len(p.spec.Variants)-1]; slices.Contains(variants, last) {
		add(p.spec.Models, p.modelOf(last))
		isAllLeftOut := p.spec.LockOnly != "" && len(p.spec.LeftOut) > 0
		if len(models) == 0 && !isAllLeftOut {
			add(modelNames{p.Name}, p.modelOf(last))
		}
	}
	for _, l := range leftOut {
		add(l.Models, Model{Support: p.supportOfLeftOut(), Why: l.Why, Profile: p})
	}
	return models
}

// modelOf describes any model of a variant, other than by its name.
func (p *Profile) modelOf(v *variantSpec) Model {
	m := Model{Support: Driven, Profile: p, Variant: v.public()}
	for _, o := range m.Variant.Outputs {
		if !o.Undrivable {
			m.Offers = append(m.Offers, o.Name)
		}
	}
	for _, c := range m.Variant.Commands {
		m.Offers = append(m.Offers, c.Name)
	}
	switch {
	case len(m.Offers) > 0:
	case len(p.spec.Readings) > 0:
		m.Support, m.Offers = Read, p.quantities()
	default:
		m.Support = p.supportOfLeftOut()
	}
	return m
}

func (p *Profile) supportOfLeftOut() Support {
	if p.Guarded() {
		return Locked
	}
	return Unsupported
}

// quantities lists the names of the fields that the profile's readings can give.
func (p *Profile) quantities() (names []string) {
	for _, r := range p.spec.Readings {
		for _, f := range r.Possible() {
			names = append(names, f.Name)
		}
	}
	return withoutRepeats(names)
}
