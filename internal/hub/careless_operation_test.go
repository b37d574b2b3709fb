package hub_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
)

// These tests define operations as a hurried contributor might. The guarded device must keep its promises all the same.

func (l lab) runAsAgent(body func(context.Context, *hub.Call) error) error {
	op := hub.Define("careless", func(ctx context.Context, c *hub.Call, _ hub.NoParameters) (*results.Outcome, error) {
		return &results.Outcome{}, body(ctx, c)
	})
	_, err := asAgent(l, op, hub.NoParameters{})
	return err
}

func TestAPatternWithNoValidDurationNeverLeavesAMotorRunning(t *testing.T) {
	for name, pattern := range map[string]guarded.Pattern{
		"no duration":       {},
		"zero seconds":      {Seconds: new(0.0), Usual: time.Second},
		"negative seconds":  {Seconds: new(-1.0), Usual: time.Second},
		"not a number":      {Seconds: new(math.NaN()), Usual: time.Second},
		"ends in zero time": {Seconds: new(5.0), EndsByItself: true},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(t *testing.T, b bench) {
				pattern.Points = []drive.Point{{Primary: 20}}
				_ = b.runAsAgent(func(ctx context.Context, c *hub.Call) error { // a refusal will do
					d, err := c.FindToControl(ctx, on(motorID), nil)
					if err != nil {
						return err
					}
					_, err = d.Drive(ctx, pattern)
					return err
				})
				time.Sleep(time.Second)
				stopped, err := b.Stop(t.Context(), owner, hub.NoParameters{})
				require.NoError(t, err)
				if frames := b.received(motorID); len(frames) > 0 {
					require.Contains(t, frames, vibrate0, "the owner's Stop reported %v", stopped.Stopped)
				}
			})
		})
	}
}

func writeByte(ctx context.Context, d *guarded.Device, characteristic string) error {
	selector, err := target.ParseCharacteristic(characteristic)
	if err != nil {
		return err
	}
	writer, err := d.OpenToWrite(ctx, nil)
	if err != nil {
		return err
	}
	char, err := d.Find(ctx, selector)
	if err != nil {
		return err
	}
	write, err := writer.Prepare(ctx, char, []byte{1}, ble.WithResponse)
	if err != nil {
		return err
	}
	return write.Send(ctx)
}

func (l lab) outcomesOf(id string) (outcomes []string) {
	log, err := l.Audit(l.t.Context(), owner, activity.Request{Filter: activity.Filter{Device: id}, Limit: 50})
	require.NoError(l.t, err)
	for _, entry := range log.Entries {
		if entry.Operation == "careless" {
			outcomes = append(outcomes, entry.Outcome)
		}
	}
	return outcomes
}

func TestAWriteIsLoggedUnderItsOwnDeviceWhenACallFindsTwo(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(lampID, "write")
		_ = b.runAsAgent(func(ctx context.Context, c *hub.Call) error { // a refusal will do
			lamp, err := c.Find(ctx, on(lampID))
			if err != nil {
				return err
			}
			if _, err := c.Find(ctx, on(motorID)); err != nil {
				return err
			}
			return writeByte(ctx, lamp, "ffd9")
		})
		if len(b.received(lampID)) > 0 {
			require.NotEmpty(t, b.outcomesOf(lampID), "the motor has the entries %v", b.outcomesOf(motorID))
		}
	})
}

func TestEveryEntryOfACallThatWritesTwiceIsConcluded(t *testing.T) {
	onBench(t, "", func(t *testing.T, b bench) {
		b.grant(lampID, "write")
		require.NoError(t, b.runAsAgent(func(ctx context.Context, c *hub.Call) error {
			lamp, err := c.Find(ctx, on(lampID))
			if err != nil {
				return err
			}
			if err := writeByte(ctx, lamp, "ffd9"); err != nil {
				return err
			}
			return writeByte(ctx, lamp, "ffd9")
		}))
		require.NotEmpty(t, b.outcomesOf(lampID))
		require.NotContains(t, b.outcomesOf(lampID), "started")
	})
}

func TestListeningConnectsIfItHasTo(t *testing.T) {
	inLab(t, tag, func(t *testing.T, l lab) {
		var table *ble.Table
		require.NoError(t, l.runAsAgent(func(ctx context.Context, c *hub.Call) error {
			d, err := c.Find(ctx, on(tagID))
			if err == nil {
				table, err = d.Discover(ctx)
			}
			return err
		}))
		require.NoError(t, l.runAsAgent(func(ctx context.Context, c *hub.Call) error {
			d, err := c.Find(ctx, on(tagID))
			if err != nil {
				return err
			}
			listener, failures := d.Listen(ctx, table, table.Filter((*ble.Characteristic).Subscribable)[:1])
			listener.Abandon(ctx)
			require.Nil(t, failures[0])
			return nil
		}))
	})
}
