package firmware

import (
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// state is the slots that a device has listed.
type state []smp.Slot

// understand returns what a list means. An older Zephyr gives the first slot of a second image the flags of the other
// slot, and never says that it is running.
func understand(listed state) state {
	meant := slices.Clone(listed)
	for i, slot := range meant {
		if both := listed.ofImage(slot.Image); slot.Image > 0 && slot.Slot == 0 && len(both.running()) == 0 {
			meant[i].Active, meant[i].Pending = true, false
			meant[i].Confirmed = !slices.ContainsFunc(both, func(s smp.Slot) bool { return s.Slot != 0 && s.Confirmed })
		}
	}
	return meant
}

func (s state) where(keep func(smp.Slot) bool) state {
	return slices.DeleteFunc(slices.Clone(s), func(slot smp.Slot) bool { return !keep(slot) })
}

func (s state) ofImage(number int) state {
	return s.where(func(slot smp.Slot) bool { return slot.Image == number })
}

func (s state) holding(part mcuboot.Part) state {
	return s.ofImage(part.Number).where(func(slot smp.Slot) bool { return part.HasHash(slot.Hash) })
}

func (s state) running() state { return s.where(func(slot smp.Slot) bool { return slot.Active }) }
func (s state) spare() state   { return s.where(func(slot smp.Slot) bool { return !slot.Active }) }
func (s state) pending() state { return s.where(func(slot smp.Slot) bool { return slot.Pending }) }

// onTest is the running images that have not been confirmed.
func (s state) onTest() state {
	return s.running().where(func(slot smp.Slot) bool { return !slot.Confirmed })
}

// fallbacks is the images that a restart would bring back.
func (s state) fallbacks() state {
	return s.spare().where(func(slot smp.Slot) bool { return slot.Confirmed })
}

func (s state) isOnTest() bool { return len(s.onTest()) > 0 }

func (s state) runs(part mcuboot.Part) bool      { return len(s.holding(part).running()) > 0 }
func (s state) isPending(part mcuboot.Part) bool { return len(s.holding(part).pending()) > 0 }

// String names the images.
func (s state) String() string {
	if len(s) == 0 {
		return "none"
	}
	return strings.Join(lists.Map(s, func(slot smp.Slot) string { return name(slot.Version, slot.Hash) }), " and ")
}
