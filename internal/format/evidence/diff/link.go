package diff

import (
	"cmp"
	"fmt"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// The paths of the link's changes. They are not in BLEA's tree. A rate's path goes on with its characteristic.
const (
	linkPath = "/link"
	mtuPath  = linkPath + "/mtu"
	lostPath = linkPath + "/lost"
	ratePath = linkPath + "/rate"
)

// LinkChange is a difference in how the link behaved. BLEA compares none of these, so Summary does not count them.
type LinkChange struct {
	// Kind is mtu, lost, rate or silent.
	Kind    string `json:"kind"`
	Path    string `json:"path"`
	Subject string `json:"subject"`
	// Before and After are in Unit. One is nil for a capture with no loss, or a stream with too few values for a rate.
	Before *float64 `json:"before"`
	After  *float64 `json:"after"`
	Unit   string   `json:"unit"`
	// BeforeText and AfterText say the same for people.
	BeforeText string `json:"before_text"`
	AfterText  string `json:"after_text"`
}

func (c *Comparison) recordOfLink(change LinkChange) {
	if !c.ignores(change.Path) {
		c.LinkChanges = append(c.LinkChanges, change)
	}
}

func (c *Comparison) compareMTUs() {
	before, after := c.before.profile.MTU, c.after.profile.MTU
	if before > 0 && after > 0 && before != after {
		c.recordOfLink(LinkChange{
			Kind: "mtu", Path: mtuPath, Subject: "MTU", Unit: "bytes",
			Before: new(float64(before)), After: new(float64(after)),
			BeforeText: fmt.Sprint(before), AfterText: fmt.Sprint(after),
		})
	}
}

// compareLosses reports a link that only one capture lost, or that one lost much sooner.
func (c *Comparison) compareLosses() {
	before, after := c.before.Link.Loss, c.after.Link.Loss
	if before == nil && after == nil {
		return
	}
	if before != nil && after != nil {
		shorter, longer := min(before.LinkAge, after.LinkAge), max(before.LinkAge, after.LinkAge)
		if longer <= stretched(shorter)+startSlack {
			c.NotCompared = append(c.NotCompared, "the time after the link was lost (both captures lost it)")
			return
		}
	}
	describe := func(loss *evidence.Loss) (*float64, string) {
		if loss == nil {
			return nil, "no loss recorded"
		}
		age := loss.LinkAge.Round(time.Millisecond)
		return new(age.Seconds()), fmt.Sprintf("lost after %v", age)
	}
	change := LinkChange{Kind: "lost", Path: lostPath, Subject: "Connection", Unit: "s"}
	change.Before, change.BeforeText = describe(before)
	change.After, change.AfterText = describe(after)
	c.recordOfLink(change)
}

// compareRate reports a stream that came at another rate, or that went silent in one capture only.
func (c *Comparison) compareRate(s *Stream) {
	beforeKey, afterKey := cmp.Or(s.pair.before, s.pair.after), cmp.Or(s.pair.after, s.pair.before)
	before, after := c.before.arrivals(*beforeKey, s.before), c.after.arrivals(*afterKey, s.after)
	at := Place{Path: ratePath}.below(s.pair.id)
	c.notice(at.Path)
	change := LinkChange{Kind: "rate", Path: at.Path, Subject: "Rate of " + s.pair.subject, Unit: "Hz"}
	change.Before, change.BeforeText = before.describe()
	change.After, change.AfterText = after.describe()
	switch {
	case after.wentSilentBeside(before):
		change.Kind, change.AfterText = "silent", after.describeSilence()
	case before.wentSilentBeside(after):
		change.Kind, change.BeforeText = "silent", before.describeSilence()
	case after.isSlowerThan(before) || before.isSlowerThan(after):
	default:
		hasTooFew := min(before.count(), after.count()) < fewestForRate && before.count() != after.count()
		if hasTooFew && c.covering(at.Path) == nil {
			c.NotCompared = append(c.NotCompared,
				fmt.Sprintf("the rate of %s (%s, then %s)", s.pair.subject, change.BeforeText, change.AfterText))
		}
		return
	}
	c.recordOfLink(change)
}
