package diagnose

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// ProbeRequest reads a page of a device's readable characteristics.
type ProbeRequest struct {
	hub.Target
	MaxReads       int  `json:"max_reads,omitempty" minimum:"1" jsonschema:"Most characteristics to read. Default 32."`
	ReadOffset     int  `json:"read_offset,omitempty" minimum:"0" jsonschema:"The last call's next_read_offset. Default 0."`
	IncludeProfile bool `json:"include_profile,omitempty" jsonschema:"Also return the GATT table. Default false."`
}

// Reading is one read of a probe. Either Data or Error is set.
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

// ReadPage says which of the device's readable characteristics were read, how that went, and how many are left.
type ReadPage struct {
	Offset int `json:"offset"`
	Limit  int `json:"limit"`
	results.Tally
	RemainingCount int  `json:"remaining_count"`
	NextOffset     *int `json:"next_offset"`
	HasMore        bool `json:"has_more"`
	HasFailures    bool `json:"has_failures"`
}

// NewReadPage describes a page of reads. outcomes has the error of each read that was made, which is nil if it
// succeeded.
func NewReadPage(offset, limit int, outcomes []*ble.Error, remaining int) ReadPage {
	page := ReadPage{Offset: offset, Limit: limit, Tally: results.TallyOf(outcomes), RemainingCount: remaining}
	page.HasFailures = page.FailureCount > 0
	page.HasMore = remaining > 0
	if page.HasMore {
		page.NextOffset = new(offset + len(outcomes))
	}
	return page
}

// ProbeResult is the values that a probe read. The probe succeeds even if some of the reads failed.
type ProbeResult struct {
	results.Outcome
	results.Reached
	Status          string    `json:"status"`
	ProfileSummary  Counts    `json:"profile_summary"`
	ProfileIncluded bool      `json:"profile_included"`
	Profile         *Profile  `json:"profile,omitempty"`
	NextReadOffset  *int      `json:"next_read_offset"`
	ReadPage        ReadPage  `json:"read_page"`
	Reads           []Reading `json:"reads"`
}

// Probe reads what a device offers, in table order.
var Probe = hub.Define("probe", probe)

func probe(ctx context.Context, c *hub.Call, req ProbeRequest) (*ProbeResult, error) {
	err := cmp.Or(hub.AtLeast("max_reads", req.MaxReads, 1), hub.AtLeast("read_offset", req.ReadOffset, 0))
	if err != nil {
		return nil, err
	}
	d, err := c.Open(ctx, req.Target)
	if err != nil {
		return nil, err
	}
	table, err := d.DiscoverWhole(ctx)
	if err != nil {
		return nil, err
	}
	result := &ProbeResult{Reached: d.Reached(), ProfileSummary: CountsOf(table), ProfileIncluded: req.IncludeProfile}
	if req.IncludeProfile {
		result.Profile = new(show(d, table, 0, &results.Budget{Room: c.Caller.ResultBytes / 2}))
	}
	readable := table.Filter((*ble.Characteristic).Readable)
	rest := readable[min(req.ReadOffset, len(readable)):]
	result.Reads, err = readEach(ctx, c, d, table, rest[:min(req.MaxReads, len(rest))], c.BudgetBeside(result))
	if err != nil {
		return nil, err
	}

	outcomes := lists.Map(result.Reads, func(reading Reading) *ble.Error { return reading.Error })
	result.ReadPage = NewReadPage(req.ReadOffset, req.MaxReads, outcomes, len(rest)-len(result.Reads))
	result.NextReadOffset = result.ReadPage.NextOffset
	result.Status = "complete"
	if result.ReadPage.HasMore {
		result.Status = "more"
	}
	if result.ReadPage.HasFailures {
		result.Status += "_with_failures"
	}
	return result, nil
}

// readEach reads each characteristic, and carries on after a read that fails. It reconnects if the link was lost, as
// happens on some systems when a protected characteristic is read.
func readEach(
	ctx context.Context, c *hub.Call, d *guarded.Device,
	table *ble.Table, chars []*ble.Characteristic, room *results.Budget,
) ([]Reading, error) {
	readings := []Reading{}
	var unreachable error
	for i, char := range chars {
		if err := cmp.Or(ctx.Err(), d.CheckAccess(ctx)); err != nil {
			return nil, err
		}
		if unreachable == nil {
			unreachable = d.ReconnectIfLost(ctx)
		}
		c.Announce("Reading %d of %d", i+1, len(chars))
		reading := Reading{
			Characteristic: char.UUID.String(),
			Selector:       target.InstanceSelector(table, char),
			Description:    assigned.CharacteristicName(char.UUID),
		}
		err := unreachable
		if err == nil {
			err = readInto(ctx, d, table, char, &reading)
		}
		reading.OK = err == nil
		if err != nil {
			reading.Error = ble.AsError(err)
		}
		if !room.Take(reading) {
			break
		}
		readings = append(readings, reading)
	}
	return readings, ctx.Err()
}

func readInto(
	ctx context.Context, d *guarded.Device, table *ble.Table, char *ble.Characteristic, reading *Reading,
) error {
	char, err := d.FindAgain(ctx, table, char)
	if err != nil {
		return err
	}
	value, err := d.Read(ctx, char)
	if err != nil {
		return err
	}
	reading.Data = new(ble.NewBytes(value))
	reading.Decoded = d.DecoderFor(ctx, char)(value)
	reading.UserDescription = ble.CleanText(ble.LossyText(d.OptionalDescriptor(ctx, char, target.UserDescription)))
	return nil
}
