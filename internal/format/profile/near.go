package profile

import (
	"iter"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/index"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// near lists, in order of id, the profiles that are worth trying for a device. They include every one that has a rule
// which the device fits, or that its table suggests. table may be nil.
func (s *Set) near(seen match.Advertisement, table *ble.Table) iter.Seq[*Profile] {
	return func(yield func(*Profile) bool) {
		for _, position := range s.index.Near(seen, table) {
			if !yield(s.entries[position].profile()) {
				return
			}
		}
	}
}

// indexKeys returns what the index files a profile under. A new way to recognise a device needs its keys here, or the
// profile is never tried for that device.
func (p *Profile) indexKeys() []index.Key {
	keys := lists.Map(p.Services(), index.Uses)
	for _, rule := range p.spec.Match {
		keys = append(keys, index.ForRule(rule, p.spec.Endpoints)...)
	}
	if p.spec.LockOnly != "" {
		return keys
	}
	// These are the characteristics that suggestedBy looks for.
	for name, places := range p.spec.Endpoints {
		for _, place := range places {
			if place.Distinctive() {
				keys = append(keys, index.Having(place))
			} else if p.spec.writes(name) {
				keys = append(keys, index.NamelessHaving(place))
			}
		}
	}
	return keys
}
