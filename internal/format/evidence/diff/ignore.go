package diff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

const sequencePath = "/notifications/sequence"

var (
	keywords = map[string]string{"rssi": RSSIPath, "mtu": mtuPath, "rate": ratePath}
	// fixedPaths are part of every comparison, even one in which there is nothing at them.
	fixedPaths = []string{
		"/device/identifier", RSSIPath, "/profile/services", "/reads", "/errors", sequencePath,
		mtuPath, lostPath, ratePath,
	}
)

// Ignored is one of the patterns of Options.Ignore, and what it did.
type Ignored struct {
	Pattern string `json:"pattern"`
	// Matched names what it stands for. It is empty if neither capture has any such thing.
	Matched []string `json:"matched"`
	// ChangeCount is how many changes it has left out, besides those that an earlier pattern did.
	ChangeCount int `json:"change_count"`

	// paths has the paths at and below which it ignores everything.
	paths []string
	// isPath says that the pattern is a path or a keyword, and not a name.
	isPath bool
}

func (i *Ignored) match(what string) {
	const mostNamed = 8
	if len(i.Matched) < mostNamed && !slices.Contains(i.Matched, what) {
		i.Matched = append(i.Matched, what)
	}
}

// addPattern works out what a pattern stands for.
func (c *Comparison) addPattern(pattern string) {
	ignored := &Ignored{Pattern: pattern}
	c.Ignored = append(c.Ignored, ignored)
	text := strings.TrimSpace(pattern)
	if path, isKeyword := keywords[strings.ToLower(text)]; isKeyword {
		text = path
	}
	if strings.HasPrefix(text, "/") {
		ignored.paths, ignored.isPath = []string{canonicalPath(text)}, true
		for _, path := range fixedPaths {
			if isWithin(path, ignored.paths[0]) {
				ignored.match(ignored.paths[0])
			}
		}
		return
	}
	c.before.ignoreNamed(text, ignored)
	c.after.ignoreNamed(text, ignored)
}

// canonicalPath spells a path as the comparison does: in lower case, and with every UUID in full.
func canonicalPath(path string) string {
	segments := strings.Split(strings.ToLower(strings.TrimSuffix(path, "/")), "/")
	haveUUIDs := append([]string{"reads", "rate", "service_uuids", "service_data"}, levels...)
	for i := 1; i < len(segments); i++ {
		name, instance, isNumbered := strings.Cut(segments[i], "#")
		if uuid, err := ble.ParseUUID(name); err == nil && slices.Contains(haveUUIDs, segments[i-1]) {
			segments[i] = uuid.String()
			if isNumbered {
				segments[i] += "#" + instance
			}
		}
	}
	if len(segments) == 1 {
		return "/" // this matches nothing, since ignoring everything can only be a mistake
	}
	return strings.Join(segments, "/")
}

// isWithin reports whether path is at or below parent.
func isWithin(path, parent string) bool {
	rest, found := strings.CutPrefix(path, parent)
	return found && (rest == "" || rest[0] == '/')
}

// ignoreNamed ignores the values of the characteristics that text names, and service data under that UUID.
func (s *side) ignoreNamed(text string, ignored *Ignored) {
	table := s.tableWithUnlisted()
	keys := evidence.Keys(table)
	for char := range table.Characteristics() {
		key := keys[char.Ref]
		name := s.name(key)
		subject := title(name, key.UUID.Compact()+instanceSuffix(key.Instance, key.Instance > 0))
		isAsShown := text != "" && (strings.EqualFold(text, name) || strings.EqualFold(text, subject))
		if isAsShown || s.options.Selects != nil && s.options.Selects(text, table, char) {
			ignored.match("the values of " + subject)
			if s.ignored[key] == nil {
				s.ignored[key] = ignored
			}
		}
	}
	for _, service := range slices.SortedFunc(maps.Keys(s.Device.ServiceData), compareUUIDs) {
		if uuid, err := ble.ParseUUID(text); err == nil && uuid == service {
			ignored.match("the service data of " + serviceTitle(service))
			ignored.paths = append(ignored.paths, advertised("", "service_data", service.String()).Path)
		}
	}
}

// tableWithUnlisted returns the capture's table, with one more service for what has values and is not in that.
func (s *side) tableWithUnlisted() *ble.Table {
	unlisted := map[ble.UUID]bool{}
	for _, key := range slices.AppendSeq(slices.Clone(s.Notifications.Sources), maps.Keys(s.ReadsByKey())) {
		if s.characteristics[key] == nil {
			unlisted[key.UUID] = true
		}
	}
	standIn := &ble.Service{}
	for _, uuid := range slices.SortedFunc(maps.Keys(unlisted), compareUUIDs) {
		standIn.Characteristics = append(standIn.Characteristics, &ble.Characteristic{Ref: ble.NewRef(), UUID: uuid})
	}
	table := &ble.Table{}
	if s.Profile != nil {
		table.Services = slices.Clone(s.Profile.Table.Services)
	}
	table.Services = append(table.Services, standIn)
	return table
}

// notice tells the patterns of a path that has been compared, so that one which matches nothing can be told apart.
func (c *Comparison) notice(path string) {
	for _, ignored := range c.Ignored {
		if ignored.isPath && isWithin(path, ignored.paths[0]) {
			ignored.match(ignored.paths[0])
		}
	}
}

// covering returns the first pattern that ignores a path, or nil.
func (c *Comparison) covering(path string) *Ignored {
	c.notice(path)
	for _, ignored := range c.Ignored {
		if slices.ContainsFunc(ignored.paths, func(parent string) bool { return isWithin(path, parent) }) {
			return ignored
		}
	}
	return nil
}

// ignores reports whether a change at a path is ignored, and then counts it.
func (c *Comparison) ignores(path string) bool {
	ignored := c.covering(path)
	if ignored != nil {
		ignored.ChangeCount++
	}
	return ignored != nil
}

// ignoringValues returns the pattern that names a characteristic in either capture, or nil. A key may be nil.
func (c *Comparison) ignoringValues(before, after *evidence.Key) *Ignored {
	if before != nil && c.before.ignored[*before] != nil {
		return c.before.ignored[*before]
	}
	if after != nil {
		return c.after.ignored[*after]
	}
	return nil
}

// dropIgnoredChanges takes out of an aligned stream the notifications whose changes are ignored by their own paths. It
// reports whether there were any, and the stream must then be aligned again.
func (c *Comparison) dropIgnoredChanges(s *Stream) (dropped bool) {
	isOfOne := func(i *Ignored) bool { return i.isPath && strings.HasPrefix(i.paths[0], sequencePath+"/") }
	if !slices.ContainsFunc(c.Ignored, isOfOne) {
		return false
	}
	const gone = -1
	before, after := slices.Clone(s.before), slices.Clone(s.after)
	for h := range s.alignment.Hunks() {
		for offset := range h.Changes() {
			if !c.ignores(notificationPlace(s, h, offset).Path) {
				continue
			}
			dropped = true
			if offset < h.BeforeLength {
				before[h.BeforeStart+offset] = gone
			}
			if offset < h.AfterLength {
				after[h.AfterStart+offset] = gone
			}
		}
	}
	isGone := func(index int32) bool { return index == gone }
	s.before, s.after = slices.DeleteFunc(before, isGone), slices.DeleteFunc(after, isGone)
	return dropped
}

// noticeNotifications is notice for the notifications, which are too many to be gone through.
func (c *Comparison) noticeNotifications() {
	count := max(c.before.Notifications.Len(), c.after.Notifications.Len())
	for _, ignored := range c.Ignored {
		if !ignored.isPath {
			continue
		}
		number := strings.TrimSuffix(strings.TrimPrefix(ignored.paths[0], sequencePath+"/"), "/value")
		if index, err := strconv.Atoi(number); err == nil && index >= 0 && index < count {
			c.notice(fmt.Sprintf("%s/%d/value", sequencePath, index))
		}
	}
}
