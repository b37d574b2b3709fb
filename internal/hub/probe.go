package hub

import (
	"cmp"
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// ProbeRequest reads a page of a device's readable characteristics.
type ProbeRequest struct {
	Target
	MaxReads       int  `json:"max_reads,omitempty" minimum:"1" jsonschema:"The most characteristics to read, 1 or more. The default of 32 covers most devices in one call."`
	ReadOffset     int  `json:"read_offset,omitempty" minimum:"0" jsonschema:"How many readable characteristics to skip, 0 or more: next_read_offset of the last call. The default of 0 starts at the first."`
	IncludeProfile bool `json:"include_profile,omitempty" jsonschema:"Also return the GATT table. The default is false, to leave room for values."`
}

// Reading is one read of a probe, which has Data or Error.
type Reading struct {
	OK             bool   `json:"ok"`
	Characteristic string `json:"characteristic"`
	// Selector tells apart the instances of a repeated UUID.
	Selector    string `json:"selector,omitempty"`
	Description string `json:"description,omitempty"`
	// UserDescription is the device's own name for the characteristic.
	UserDescription string        `json:"user_description,omitempty"`
	Data            *ble.Bytes    `json:"data,omitempty"`
	Decoded         *decode.Value `json:"decoded,omitempty"`
	Error           *ble.Error    `json:"error,omitempty"`
}

// Tally counts attempts by how they ended.
type Tally struct {
	AttemptedCount int            `json:"attempted_count"`
	SuccessCount   int            `json:"success_count"`
	FailureCount   int            `json:"failure_count"`
	FailureReasons map[string]int `json:"failure_reasons"`
}

func tallyOf(outcomes []*ble.Error) Tally {
	t := Tally{AttemptedCount: len(outcomes), FailureReasons: map[string]int{}}
	for _, failure := range outcomes {
		if failure != nil {
			t.FailureCount++
			t.FailureReasons[string(failure.Reason)]++
		}
	}
	t.SuccessCount = t.AttemptedCount - t.FailureCount
	return t
}

// ReadPage places a probe among the device's readable characteristics.
type ReadPage struct {
	Offset int `json:"offset"`
	Limit  int `json:"limit"`
	Tally
	RemainingCount int  `json:"remaining_count"`
	NextOffset     *int `json:"next_offset"`
	HasMore        bool `json:"has_more"`
	HasFailures    bool `json:"has_failures"`
}

func newReadPage(offset, limit int, outcomes []*ble.Error, remaining int) ReadPage {
	page := ReadPage{Offset: offset, Limit: limit, Tally: tallyOf(outcomes), RemainingCount: remaining, HasMore: remaining > 0}
	if page.HasFailures = page.FailureCount > 0; page.HasMore {
		page.NextOffset = new(offset + len(outcomes))
	}
	return page
}

// ProbeResult is a success even if single reads failed.
type ProbeResult struct {
	Outcome
	Reached
	Status          string    `json:"status"`
	ProfileSummary  Counts    `json:"profile_summary"`
	ProfileIncluded bool      `json:"profile_included"`
	Profile         *Profile  `json:"profile,omitempty"`
	NextReadOffset  *int      `json:"next_read_offset"`
	ReadPage        ReadPage  `json:"read_page"`
	Reads           []Reading `json:"reads"`
}

// Probe reads what a device offers, in table order.
func (h *Hub) Probe(ctx context.Context, caller Caller, req ProbeRequest) (*ProbeResult, error) {
	return perform(ctx, h, caller, "probe", func(ctx context.Context, c *call) (*ProbeResult, error) {
		if err := cmp.Or(atLeast("max_reads", req.MaxReads, 1), atLeast("read_offset", req.ReadOffset, 0)); err != nil {
			return nil, err
		}
		if err := c.open(ctx, req.Target); err != nil {
			return nil, err
		}
		table, err := c.discoverWhole(ctx)
		if err != nil {
			return nil, err
		}
		result := &ProbeResult{Reached: c.reached(), ProfileSummary: countsOf(table), ProfileIncluded: req.IncludeProfile}
		if req.IncludeProfile {
			result.Profile = new(c.show(table, 0, &budget{room: caller.ResultBytes / 2}))
		}
		readable := table.Filter((*ble.Characteristic).Readable)
		rest := readable[min(req.ReadOffset, len(readable)):]
		if result.Reads, err = c.readEach(ctx, table, rest[:min(req.MaxReads, len(rest))], c.budgetBeside(result)); err != nil {
			return nil, err
		}
		result.conclude(req, len(rest)-len(result.Reads))
		return result, nil
	})
}

func (r *ProbeResult) conclude(req ProbeRequest, remaining int) {
	r.ReadPage = newReadPage(req.ReadOffset, req.MaxReads, convert(r.Reads, func(reading Reading) *ble.Error { return reading.Error }), remaining)
	r.Status, r.NextReadOffset = "complete", r.ReadPage.NextOffset
	if r.ReadPage.HasMore {
		r.Status = "more"
	}
	if r.ReadPage.HasFailures {
		r.Status += "_with_failures"
	}
}

// readEach carries on past a read that fails, even one that takes the link with it,
// as a protected characteristic does on some systems.
func (c *call) readEach(ctx context.Context, table *ble.Table, chars []*ble.Characteristic, room *budget) ([]Reading, error) {
	readings := []Reading{}
	var unreachable error
	for i, char := range chars {
		if err := cmp.Or(ctx.Err(), c.authorize(ctx, Read)); err != nil {
			return nil, err
		}
		if unreachable == nil {
			unreachable = c.reconnectIfLost(ctx)
		}
		c.announce("Reading %d of %d", i+1, len(chars))
		reading := Reading{Characteristic: char.UUID.String(), Selector: instanceSelector(table, char), Description: decode.CharacteristicName(char.UUID)}
		err := unreachable
		if err == nil {
			err = c.readInto(ctx, table, char, &reading)
		}
		if reading.OK = err == nil; err != nil {
			reading.Error = ble.AsError(err)
		}
		if !room.take(reading) {
			break
		}
		readings = append(readings, reading)
	}
	return readings, ctx.Err()
}

func (c *call) reconnectIfLost(ctx context.Context) error {
	if c.link != nil && c.link.Err() == nil {
		return nil
	}
	// The system may have to see the device again before it will connect.
	c.hub.closeLink(c.session, c.link, nil)
	if _, err := c.search(ctx, selector{"id", c.device.ID}); err != nil {
		return err
	}
	return c.connect(ctx)
}

// counterpart finds, on the current link, the characteristic that stands where char stood in old.
func (c *call) counterpart(ctx context.Context, old *ble.Table, char *ble.Characteristic) (*ble.Characteristic, error) {
	table, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	was, is := instancesOf(old, char.UUID), instancesOf(table, char.UUID)
	if !slices.EqualFunc(was, is, samePlace) {
		return nil, ble.TableChanged()
	}
	return is[slices.Index(was, char)], nil
}

func (c *call) readInto(ctx context.Context, table *ble.Table, char *ble.Characteristic, reading *Reading) error {
	char, err := c.counterpart(ctx, table, char)
	if err != nil {
		return err
	}
	value, err := c.read(ctx, char)
	if err != nil {
		return err
	}
	reading.Data, reading.Decoded = new(ble.NewBytes(value)), c.decoderFor(ctx, char)(value)
	reading.UserDescription = ble.CleanText(ble.LossyText(c.optionalDescriptor(ctx, char, userDescription)))
	return nil
}
