package diff

import (
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// keptFromPages are the characteristics on Web Bluetooth's blocklist: reconnection address and serial number.
var keptFromPages = []ble.UUID{ble.ShortUUID(0x2a03), ble.ShortUUID(0x2a25)}

func (s *side) partial() bool { return s.profile.Table.Partial }

// hideFrom leaves out of s what a partial capture could not have seen, and returns the names of those attributes.
func (s *side) hideFrom(other *side) (hidden []string) {
	if !other.partial() {
		return nil
	}
	visible := &ble.Table{Partial: s.partial()}
	for _, service := range s.profile.Table.Services {
		seen := slices.ContainsFunc(other.Profile.Table.Services, func(theirs *ble.Service) bool { return theirs.UUID == service.UUID })
		kept := *service
		kept.Characteristics = slices.DeleteFunc(slices.Clone(service.Characteristics), func(char *ble.Characteristic) bool {
			key := s.keys[char.Ref]
			blocked := seen && slices.Contains(keptFromPages, char.UUID) && other.characteristics[key] == nil
			if s.hidden[key] = !seen || blocked; blocked {
				hidden = append(hidden, "characteristic "+title(s.name(key), char.UUID.Compact()))
			}
			return s.hidden[key]
		})
		if seen {
			visible.Services = append(visible.Services, &kept)
		} else {
			hidden = append(hidden, "service "+title(decode.ServiceName(service.UUID), service.UUID.Compact()))
		}
	}
	s.profile.Table = visible
	return hidden
}

func (s *side) visibleFailures() []evidence.Failure {
	return slices.DeleteFunc(slices.Clone(s.Failures), func(f evidence.Failure) bool { return f.Key != nil && s.hidden[*f.Key] })
}
