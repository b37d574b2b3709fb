package tosim

import (
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// mtu writes the recorded MTU, or a larger one if the simulator would otherwise split a recorded notification. A link
// can raise its MTU after that was noted, and a log can miss the exchange.
func (s *simulation) mtu() {
	const (
		// header is what a notification takes of the MTU besides its value.
		header           = 3
		simulatorDefault = 247
	)
	isKnown := s.Profile != nil && s.Profile.MTU >= ble.MinMTU && s.Profile.MTU <= ble.MaxMTU
	mtu := simulatorDefault
	if isKnown {
		mtu = s.Profile.MTU
	}
	switch needed := s.longestNotification() + header; {
	case needed > ble.MaxMTU:
		s.line(4, "mtu: unknown  # no MTU fits the longest notification")
	case needed > mtu:
		s.line(4, "mtu: %d  # the least that fits the longest notification", needed)
	case isKnown:
		s.line(4, "mtu: %d", mtu)
	}
}

// longestNotification is the length of the longest value that the device notified, by itself or in reply to a write.
func (s *simulation) longestNotification() (longest int) {
	for i := range s.Notifications.Len() {
		longest = max(longest, len(s.Notifications.Value(i)))
	}
	notifies := s.subscribable()
	for _, replies := range s.Replies {
		for _, reply := range replies {
			for _, answer := range reply.Answers {
				for _, frame := range answer.Values {
					if notifies[answer.To] { // any other is only read, which no MTU limits
						longest = max(longest, len(frame.Value))
					}
				}
			}
		}
	}
	return longest
}

func (s *simulation) subscribable() map[evidence.Key]bool {
	notifies := map[evidence.Key]bool{}
	for key, properties := range s.Unlisted {
		notifies[key] = (&ble.Characteristic{Properties: properties}).Subscribable()
	}
	if s.Profile != nil {
		keys := evidence.Keys(s.Profile.Table)
		for char := range s.Profile.Table.Characteristics() {
			notifies[keys[char.Ref]] = char.Subscribable()
		}
	}
	return notifies
}
