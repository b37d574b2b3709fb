package diff

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// attribute is a service, a characteristic or a descriptor.
type attribute struct {
	uuid   ble.UUID
	handle int
	ref    ble.Ref
	// name is the assigned one, and shown may be the device's own.
	name, shown string
	properties  []ble.Property
	children    []*attribute
}

// levels are the keys of BLEA's tree, from the top of a table down.
var levels = []string{"services", "characteristics", "descriptors"}

const (
	serviceLevel = iota
	characteristicLevel
	descriptorLevel
)

func (s *side) services() (services []*attribute) {
	for _, service := range s.profile.Table.Services {
		parent := &attribute{uuid: service.UUID, handle: service.Handle, name: decode.ServiceName(service.UUID)}
		for _, char := range service.Characteristics {
			child := &attribute{
				uuid: char.UUID, handle: char.Handle, ref: char.Ref, properties: char.Properties,
				name: decode.CharacteristicName(char.UUID), shown: s.name(s.keys[char.Ref]),
			}
			for _, d := range char.Descriptors {
				child.children = append(child.children, &attribute{uuid: d.UUID, handle: d.Handle, ref: d.Ref, name: decode.DescriptorName(d.UUID)})
			}
			parent.children = append(parent.children, child)
		}
		services = append(services, parent)
	}
	return services
}

// siblings is one attribute in two tables. It is nil in a table that lacks it.
type siblings struct {
	before, after *attribute
	// id is its spelling in a path.
	id, title string
}

// pairSiblings pairs attributes by UUID, and those that share one by their order. A UUID that
// either side repeats is numbered on both, so a second instance is only one addition.
func pairSiblings(before, after []*attribute) (pairs []siblings) {
	byUUID := func(list []*attribute) map[ble.UUID][]*attribute {
		groups := map[ble.UUID][]*attribute{}
		for _, a := range list {
			groups[a.uuid] = append(groups[a.uuid], a)
		}
		return groups
	}
	nth := func(group []*attribute, i int) *attribute {
		if i >= len(group) {
			return nil
		}
		return group[i]
	}
	was, now := byUUID(before), byUUID(after)
	for _, uuid := range keysOfBoth(was, now, compareUUIDs) {
		instances := max(len(was[uuid]), len(now[uuid]))
		for i := range instances {
			pair, suffix := siblings{before: nth(was[uuid], i), after: nth(now[uuid], i)}, instanceSuffix(i, instances > 1)
			either := cmp.Or(pair.before, pair.after)
			pair.id, pair.title = uuid.String()+suffix, title(cmp.Or(either.shown, either.name), uuid.Compact()+suffix)
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (c *Comparison) compareTables() {
	c.compareLevel(Place{Section: Table, Path: "/profile"}, serviceLevel, c.before.services(), c.after.services())
}

func (c *Comparison) compareLevel(parent Place, level int, before, after []*attribute) {
	for _, pair := range pairSiblings(before, after) {
		at := parent.below(levels[level], pair.id)
		if pair.before == nil || pair.after == nil {
			at.Subject = cmp.Or(at.Subject, "Services")
			c.record(at, pair.before.whole(level, pair.title), pair.after.whole(level, pair.title))
			continue
		}
		if at.Subject != "" {
			at.Subject += " / "
		}
		at.Subject += pair.title
		c.compareAttributes(at, level, pair.before, pair.after)
	}
}

func (c *Comparison) compareAttributes(at Place, level int, before, after *attribute) {
	// Three fields never differ: the UUID is the key, its namespace follows from it, and a
	// description is only one library's wording.
	c.Summary.Unchanged += 3
	madeUp := c.before.profile.SyntheticHandles || c.after.profile.SyntheticHandles
	c.field(Place{Handles, at.below("handle").Path, at.Subject}, madeUp || before.handle == after.handle,
		described(before.handle, "%d", before.handle), described(after.handle, "%d", after.handle))

	switch level {
	case characteristicLevel:
		was, now := c.before.keys[before.ref], c.after.keys[after.ref]
		c.before.partners[was], c.after.partners[now] = now, was
		compareSets(c, before.properties, after.properties, cmp.Compare, func(property ble.Property) (Place, string) {
			return at.below("properties", string(property)), "property " + string(property)
		})
	case descriptorLevel:
		// An equal value is left uncounted, which keeps the summary the same as BLEA's.
		was, wasRecorded := c.before.profile.Descriptors[before.ref]
		now, nowRecorded := c.after.profile.Descriptors[after.ref]
		if wasRecorded && nowRecorded && !bytes.Equal(was, now) {
			c.record(at.below("value"), bytesValue(was, decode.Descriptor(before.uuid, was)), bytesValue(now, decode.Descriptor(after.uuid, now)))
		}
	}
	c.compareLevel(at, level+1, before.children, after.children)
}

// whole is an attribute that only one table has, with all that is below it. It is nil for nil.
func (a *attribute) whole(level int, title string) *Value {
	if a == nil {
		return nil
	}
	tree := object{"uuid": a.uuid, "uuid_namespace": a.uuid.Namespace(), "handle": orNull(a.handle), "description": orNull(a.name)}
	line := strings.TrimSuffix(levels[level], "s") + " " + title
	if level == characteristicLevel {
		set, words := object{}, []string{}
		for _, property := range a.properties {
			set[string(property)], words = true, append(words, string(property))
		}
		tree["properties"], line = set, line+": "+cmp.Or(strings.Join(words, ", "), "no properties")
	}
	lines := []string{line}
	if level < descriptorLevel {
		children := object{}
		for _, pair := range pairSiblings(a.children, nil) {
			child := pair.before.whole(level+1, pair.title)
			children[pair.id] = child.JSON
			for _, below := range child.Lines {
				lines = append(lines, "  "+below)
			}
		}
		tree[levels[level+1]] = children
	}
	return &Value{JSON: tree, Lines: lines}
}

func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}
