package diff

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// blockedInBrowsers are the characteristics on Web Bluetooth's blocklist: reconnection address and serial number.
var blockedInBrowsers = []ble.UUID{ble.ShortUUID(0x2a03), ble.ShortUUID(0x2a25)}

// partial reports whether the capture's radio could see only a part of the table, as a browser can.
func (s *side) partial() bool { return s.profile.Table.Partial }

// hideUnseenBy removes from s the attributes that the other capture could not have seen because it is partial, and
// their failures. It returns the names of those attributes.
func (s *side) hideUnseenBy(other *side) (names []string) {
	if !other.partial() {
		return nil
	}
	visible := &ble.Table{Partial: s.partial()}
	for _, service := range s.profile.Table.Services {
		sameUUID := func(theirs *ble.Service) bool { return theirs.UUID == service.UUID }
		if !slices.ContainsFunc(other.Profile.Table.Services, sameUUID) {
			names = append(names, "service "+serviceTitle(service.UUID))
			for _, char := range service.Characteristics {
				s.hidden[s.keys[char.Ref]] = true
			}
			continue
		}
		kept := *service
		kept.Characteristics = nil
		for _, char := range service.Characteristics {
			key := s.keys[char.Ref]
			if slices.Contains(blockedInBrowsers, char.UUID) && other.characteristics[key] == nil {
				names = append(names, "characteristic "+title(s.name(key), char.UUID.Compact()))
				s.hidden[key] = true
			} else {
				kept.Characteristics = append(kept.Characteristics, char)
			}
		}
		visible.Services = append(visible.Services, &kept)
	}
	s.profile.Table = visible
	isHidden := func(f evidence.Failure) bool { return f.Key != nil && s.hidden[*f.Key] }
	s.failures = slices.DeleteFunc(s.failures, isHidden)
	return names
}
