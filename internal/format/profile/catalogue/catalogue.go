// Package catalogue presents the profiles to a person who is looking for their device. It sorts them into kinds,
// counts their models, and searches those.
package catalogue

import (
	"fmt"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile"
)

// Kind is a heading under which profiles are listed.
type Kind string

// The kinds of profile.
const (
	Sensors Kind = "Sensors"
	Benign  Kind = "Lamps, boards and serial links"
	Guarded Kind = "Devices that move or heat"
)

// Kinds lists the kinds, in the order in which they are shown.
var Kinds = []Kind{Sensors, Benign, Guarded}

// Select returns those of the profiles that are of this kind.
func (k Kind) Select(profiles []*profile.Profile) []*profile.Profile {
	return slices.DeleteFunc(slices.Clone(profiles), func(p *profile.Profile) bool { return kindOf(p) != k })
}

func kindOf(p *profile.Profile) Kind {
	switch {
	case p.Guarded():
		return Guarded
	case p.Drives():
		return Benign
	}
	return Sensors
}

// Counts says how many models have each kind of support.
type Counts map[profile.Support]int

// Count counts the models of the profiles.
func Count(profiles []*profile.Profile) Counts {
	counts := Counts{}
	for _, p := range profiles {
		for _, m := range p.Models() {
			counts[m.Support]++
		}
	}
	return counts
}

func (c Counts) String() string {
	return fmt.Sprintf("%d driven, %d read and %d only locked", c[profile.Driven], c[profile.Read], c[profile.Locked])
}

// Group is some models of one profile, of which the same can be said. Model is the first of them.
type Group struct {
	profile.Model
	Names []string
}

// Groups gathers the models of a profile that isAlike takes to be the same. They must also have the same support, and
// the same reason for it.
func Groups(p *profile.Profile, isAlike func(a, b profile.Model) bool) (groups []Group) {
	for _, m := range p.Models() {
		i := slices.IndexFunc(groups, func(g Group) bool {
			return g.Support == m.Support && g.Why == m.Why && isAlike(g.Model, m)
		})
		if i < 0 {
			groups = append(groups, Group{m, []string{m.Name}})
		} else {
			groups[i].Names = append(groups[i].Names, m.Name)
		}
	}
	return groups
}
