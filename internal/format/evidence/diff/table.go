package diff

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
)

// attribute is a service, a characteristic or a descriptor.
type attribute struct {
	uuid   ble.UUID
	handle int
	ref    ble.Ref
	// assignedName is the Bluetooth SIG's name for the UUID.
	assignedName string
	// shownName is set for a characteristic, and may be the name that the device gave it.
	shownName  string
	properties []ble.Property
	children   []*attribute
}

// levels are the keys of BLEA's tree, from the top of a table down.
var levels = []string{"services", "characteristics", "descriptors"}

const (
	serviceLevel = iota
	characteristicLevel
	descriptorLevel
)

// services returns the table as a tree of attributes.
func (s *side) services() (services []*attribute) {
	for _, service := range s.profile.Table.Services {
		parent := &attribute{
			uuid:         service.UUID,
			handle:       service.Handle,
			assignedName: assigned.ServiceName(service.UUID),
		}
		for _, char := range service.Characteristics {
			child := &attribute{
				uuid:         char.UUID,
				handle:       char.Handle,
				ref:          char.Ref,
				properties:   char.Properties,
				assignedName: assigned.CharacteristicName(char.UUID),
				shownName:    s.name(s.keys[char.Ref]),
			}
			for _, d := range char.Descriptors {
				child.children = append(child.children, &attribute{
					uuid: d.UUID, handle: d.Handle, ref: d.Ref, assignedName: assigned.DescriptorName(d.UUID),
				})
			}
			parent.children = append(parent.children, child)
		}
		services = append(services, parent)
	}
	return services
}

// attributePair is one attribute as each table has it. It is nil for a table that lacks it.
type attributePair struct {
	before, after *attribute
	// id names the attribute in a path, and title names it for people.
	id, title string
}

// pairAttributes pairs attributes by UUID, and those that share a UUID by their order. A UUID that either side repeats
// is numbered on both sides, so that a new second instance is one addition and nothing more.
func pairAttributes(before, after []*attribute) (pairs []attributePair) {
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
			pair := attributePair{before: nth(was[uuid], i), after: nth(now[uuid], i)}
			suffix := instanceSuffix(i, instances > 1)
			either := cmp.Or(pair.before, pair.after)
			pair.id = uuid.String() + suffix
			pair.title = title(cmp.Or(either.shownName, either.assignedName), uuid.Compact()+suffix)
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (c *Comparison) compareTables() {
	c.compareLevel(Place{Section: Table, Path: "/profile"}, serviceLevel, c.before.services(), c.after.services())
}

func (c *Comparison) compareLevel(parent Place, level int, before, after []*attribute) {
	for _, pair := range pairAttributes(before, after) {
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
	// Three fields always count as equal: the UUID, by which the attributes were paired; its namespace, which follows
	// from it; and the description, which depends on the program that made the capture.
	c.Summary.Unchanged += 3
	synthetic := c.before.profile.SyntheticHandles || c.after.profile.SyntheticHandles
	c.field(Place{Handles, at.below("handle").Path, at.Subject}, synthetic || before.handle == after.handle,
		described(before.handle, "%d", before.handle), described(after.handle, "%d", after.handle))

	switch level {
	case characteristicLevel:
		was, now := c.before.keys[before.ref], c.after.keys[after.ref]
		c.before.partners[was] = now
		c.after.partners[now] = was
		compareSets(c, before.properties, after.properties, cmp.Compare, func(property ble.Property) (Place, string) {
			return at.below("properties", string(property)), "property " + string(property)
		})
	case descriptorLevel:
		c.notice(at.below("value").Path)
		// An equal value is left uncounted, which keeps the summary the same as BLEA's.
		was, wasRecorded := c.before.profile.Descriptors[before.ref]
		now, nowRecorded := c.after.profile.Descriptors[after.ref]
		if wasRecorded && nowRecorded && !bytes.Equal(was, now) {
			value := func(data []byte) *Value { return bytesValue(data, decode.Descriptor(before.uuid, data)) }
			c.record(at.below("value"), value(was), value(now))
		}
	}
	c.compareLevel(at, level+1, before.children, after.children)
}

// whole returns the value of an attribute that only one table has, with everything below it. It is nil if a is.
func (a *attribute) whole(level int, title string) *Value {
	if a == nil {
		return nil
	}
	tree := object{
		"uuid":           a.uuid,
		"uuid_namespace": a.uuid.Namespace(),
		"handle":         orNull(a.handle),
		"description":    orNull(a.assignedName),
	}
	line := strings.TrimSuffix(levels[level], "s") + " " + title
	if level == characteristicLevel {
		set := object{}
		var words []string
		for _, property := range a.properties {
			set[string(property)] = true
			words = append(words, string(property))
		}
		tree["properties"] = set
		line += ": " + cmp.Or(strings.Join(words, ", "), "no properties")
	}
	lines := []string{line}
	if level < descriptorLevel {
		children := object{}
		for _, pair := range pairAttributes(a.children, nil) {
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

// orNull returns nil for a zero value.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}
