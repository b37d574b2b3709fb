package diff

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// counterpart returns the later capture's key for a characteristic of the earlier one. A characteristic that is not in
// both tables keeps its key. If that key belongs to another characteristic in the later capture, it has no counterpart.
func (c *Comparison) counterpart(before evidence.Key) (after evidence.Key, exists bool) {
	if after, paired := c.before.partners[before]; paired {
		return after, true
	}
	_, taken := c.after.partners[before]
	return before, !taken
}

// keyPair is one characteristic's key in each capture. The key is nil for a capture that has no data from it.
type keyPair struct {
	before, after *evidence.Key
	// id names the characteristic in a path, and subject names it for people.
	id, subject string
}

// pairKeys pairs the keys of two maps, one from each capture, in order of UUID. It deletes hidden characteristics
// from the maps.
func pairKeys[T any](c *Comparison, before, after map[evidence.Key]T) []keyPair {
	maps.DeleteFunc(before, func(key evidence.Key, _ T) bool { return c.before.hidden[key] })
	maps.DeleteFunc(after, func(key evidence.Key, _ T) bool { return c.after.hidden[key] })
	repeated := map[ble.UUID]bool{}
	for _, keys := range []map[evidence.Key]T{before, after} {
		for key := range keys {
			repeated[key.UUID] = repeated[key.UUID] || key.Instance > 0
		}
	}

	var pairs []keyPair
	unpaired := maps.Clone(after)
	for key := range before {
		pair := keyPair{before: &key}
		partner, exists := c.counterpart(key)
		if _, hasData := after[partner]; exists && hasData {
			pair.after = &partner
			delete(unpaired, partner)
		}
		pairs = append(pairs, pair.named(c.before.name(key), repeated[key.UUID]))
	}
	for key := range unpaired {
		pairs = append(pairs, keyPair{after: &key}.named(c.after.name(key), repeated[key.UUID]))
	}
	slices.SortStableFunc(pairs, func(a, b keyPair) int {
		return cmp.Or(compareUUIDs(a.key().UUID, b.key().UUID), cmp.Compare(a.key().Instance, b.key().Instance))
	})
	return pairs
}

// key is the earlier capture's key, or else the later one's.
func (p keyPair) key() evidence.Key { return *cmp.Or(p.before, p.after) }

// named returns the pair with its id and subject set. repeated says whether other characteristics share its UUID.
func (p keyPair) named(name string, repeated bool) keyPair {
	key := p.key()
	suffix := instanceSuffix(key.Instance, repeated)
	p.id = key.UUID.String() + suffix
	if p.after != nil && *p.after != key {
		suffix += ", now " + instanceSuffix(p.after.Instance, true)
	}
	p.subject = title(name, key.UUID.Compact()+suffix)
	return p
}

func compareUUIDs(a, b ble.UUID) int { return bytes.Compare(a[:], b[:]) }
