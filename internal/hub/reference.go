package hub

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// term names an attribute by UUID or assigned name, with #N for the Nth that matches.
type term struct {
	uuid *ble.UUID
	slug string
	// instance counts from 1, and is 0 if not given.
	instance int
}

// reference is [SERVICE/]CHARACTERISTIC.
type reference struct {
	text           string
	service        *term
	characteristic term
}

func parseTerm(text string) (t term, ok bool) {
	name, number, numbered := strings.Cut(text, "#")
	if numbered {
		var err error
		if t.instance, err = strconv.Atoi(strings.TrimSpace(number)); err != nil || t.instance < 1 {
			return t, false
		}
	}
	if uuid, err := ble.ParseUUID(name); err == nil {
		t.uuid = &uuid
		return t, true
	}
	t.slug = decode.Slug(name)
	return t, t.slug != ""
}

func parseReference(text string) (reference, error) {
	const longest = 200
	r := reference{text: text}
	parts := strings.Split(text, "/")
	var ok bool
	r.characteristic, ok = parseTerm(parts[len(parts)-1])
	if ok && len(parts) == 2 {
		r.service = &term{}
		*r.service, ok = parseTerm(parts[0])
	}
	if !ok || len(parts) > 2 || len(text) > longest {
		return r, ble.Errorf(ble.ConfigError, "%s does not name a characteristic", ble.Quote(text)).
			WithHint("Write a UUID such as 2a19, a name such as battery_level, SERVICE/CHARACTERISTIC, or add #2 for the second of several.")
	}
	return r, nil
}

// matches lets a name leave off the "String" or "Service" that assigned names end in.
func (t term) matches(uuid ble.UUID, nameOf func(ble.UUID) string) bool {
	if t.uuid != nil {
		return *t.uuid == uuid
	}
	return slices.Contains([]string{t.slug, t.slug + "_string", t.slug + "_service"}, decode.Slug(nameOf(uuid)))
}

// pick applies the term's #N to the attributes that match it.
func pick[T any](t term, matches []T) []T {
	if t.instance == 0 {
		return matches
	}
	return matches[min(t.instance-1, len(matches)):min(t.instance, len(matches))]
}

func (r reference) numbered() bool {
	return r.characteristic.instance > 0 || r.service != nil && r.service.instance > 0
}

// candidates lists everything in table that r could mean.
func (r reference) candidates(table *ble.Table) []*ble.Characteristic {
	if r.service != nil {
		services := slices.DeleteFunc(slices.Clone(table.Services), func(s *ble.Service) bool { return !r.service.matches(s.UUID, decode.ServiceName) })
		table = &ble.Table{Services: pick(*r.service, services)}
	}
	return pick(r.characteristic, table.Filter(func(c *ble.Characteristic) bool { return r.characteristic.matches(c.UUID, decode.CharacteristicName) }))
}

// mostChoices bounds the list in an error.
const mostChoices = 60

func (r reference) resolve(table *ble.Table) (*ble.Characteristic, error) {
	candidates := r.candidates(table)
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	selectors := func(chars []*ble.Characteristic) []string {
		return convert(chars[:min(len(chars), mostChoices)], func(c *ble.Characteristic) string { return selectorOf(table, c) })
	}
	if len(candidates) > 1 {
		choices := selectors(candidates)
		return nil, ble.Errorf(ble.ConfigError, "%s matches %d characteristics: %s", ble.Quote(r.text), len(candidates), strings.Join(choices, ", ")).
			With("characteristic", r.text).With("candidates", choices).WithHint("Name one of them, such as %s.", choices[0])
	}
	all := slices.Collect(table.Characteristics())
	missing := ble.Errorf(ble.ProtocolError, "the device has no characteristic %s", ble.Quote(r.text)).
		With("characteristic", r.text).With("available", selectors(all)).WithHint("Inspect the device to see its characteristics.")
	if table.Partial {
		missing.Message += " that its bridge can see"
		missing = missing.With("partial", true).WithHint(revealService)
	}
	names := convert(all, func(c *ble.Characteristic) string { return decode.Slug(decode.CharacteristicName(c.UUID)) })
	if near, ok := spelling.Nearest(r.characteristic.slug, names); ok && near != r.characteristic.slug && near != "" {
		missing = missing.WithHint("Did you mean %q?", near)
	}
	return nil, missing
}

// assumeIn is resolve for a table that has services and no characteristics.
func (r reference) assumeIn(table *ble.Table) (*ble.Characteristic, error) {
	services := convert(table.Services, func(s *ble.Service) ble.UUID { return s.UUID })
	if r.service != nil && r.service.uuid != nil {
		services = []ble.UUID{*r.service.uuid}
	} else if r.service != nil {
		services = slices.DeleteFunc(services, func(uuid ble.UUID) bool { return !r.service.matches(uuid, decode.ServiceName) })
	}
	uuid := r.characteristic.uuid
	if uuid == nil {
		if named, known := decode.CharacteristicNamed(r.characteristic.slug); known {
			uuid = &named
		}
	}
	if len(services) == 1 && uuid != nil && !r.numbered() {
		if char := table.Assume(services[0], *uuid); char != nil {
			return char, nil
		}
	}
	return nil, ble.Errorf(ble.ConfigError, "this device's bridge cannot look up %s", ble.Quote(r.text)).WithHint("Give the service and the characteristic, each as a UUID.")
}

// selectorOf is the shortest reference that names c alone.
func selectorOf(table *ble.Table, c *ble.Characteristic) string {
	instances := instancesOf(table, c.UUID)
	if len(instances) == 1 {
		return c.UUID.Compact()
	}
	return fmt.Sprintf("%s#%d", c.UUID.Compact(), slices.Index(instances, c)+1)
}

// instanceSelector is selectorOf for a repeated UUID, and empty where the UUID is enough.
func instanceSelector(table *ble.Table, c *ble.Characteristic) string {
	if selector := selectorOf(table, c); strings.Contains(selector, "#") {
		return selector
	}
	return ""
}

func instancesOf(table *ble.Table, uuid ble.UUID) []*ble.Characteristic {
	return table.Filter(func(c *ble.Characteristic) bool { return c.UUID == uuid })
}

// movedBetween reports that r meant one characteristic in the old table, and cannot
// be shown to mean the same one, now, in the new. Instances of a UUID are told apart
// only by where they stand, so a numbered reference needs them all unmoved.
func (r reference) movedBetween(old, current *ble.Table, now *ble.Characteristic) bool {
	before := r.candidates(old)
	if len(before) != 1 {
		return false
	}
	was, is := instancesOf(old, now.UUID), instancesOf(current, now.UUID)
	unmoved := samePlace(before[0], now) && slices.EqualFunc(was, is, samePlace)
	return before[0].Service != now.Service || r.numbered() && !unmoved
}

func samePlace(a, b *ble.Characteristic) bool { return a.Service == b.Service && a.Handle == b.Handle }

// discover returns the device's current table.
func (c *call) discover(ctx context.Context) (*ble.Table, error) {
	table, err := step(ctx, c, "service discovery", c.link.Discover)
	if err != nil {
		return nil, err
	}
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	if c.table = table; c.session.shown == nil {
		c.session.shown = table
	}
	return table, nil
}

// discoverWhole is discover for an operation that goes through the table.
func (c *call) discoverWhole(ctx context.Context) (*ble.Table, error) {
	table, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	return table, c.requireTable(table)
}

// show lists table. Once the caller has seen it to its end, references are taken to come from it.
func (c *call) show(table *ble.Table, offset int, room *budget) Profile {
	profile := profileOf(table, offset, room)
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	if !profile.Page.HasMore {
		c.session.shown = table
	}
	return profile
}

// find resolves r, and refuses it if it would now reach something other than it did
// when the caller last saw the table.
func (c *call) find(table *ble.Table, r reference) (*ble.Characteristic, error) {
	if table.Assume != nil {
		return r.assumeIn(table)
	}
	char, err := r.resolve(table)
	if err != nil && c.recording != nil && ble.AsError(err).Reason == ble.ProtocolError {
		return c.findUnlisted(table, r, ble.AsError(err))
	} else if err != nil {
		return nil, err
	}
	c.hub.mu.Lock()
	shown := c.session.shown
	c.hub.mu.Unlock()
	if shown != table && r.movedBetween(shown, table, char) {
		return nil, ble.TableChanged().With("characteristic", r.text)
	}
	return char, nil
}
