package signals

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// News is what one caller can learn of the owner's doings, and of outputs that stop, in any process.
type News struct {
	board      Board
	credential string
}

// NewsFor returns the news as a credential sees it.
func (b Board) NewsFor(credential string) News { return News{b, credential} }

// Next returns a channel that is closed when there may be news. Call it before looking, so as to miss nothing.
func (n News) Next() <-chan struct{} { return n.board.Bell.Next() }

// Eased lists the ids of the devices whose run the owner has eased off.
func (n News) Eased(ctx context.Context) ([]string, error) {
	return n.board.Store.EasedDevices(ctx, n.board.Tenant)
}

// LastStop returns a number for StopsAfter that stands for this moment.
func (n News) LastStop(ctx context.Context) (int64, error) {
	return n.board.Store.LastOwnAct(ctx, n.board.Tenant)
}

// StopsAfter lists the outputs that have stopped since last, and returns the number to pass next time. It goes by the
// audit log, which every process writes to.
func (n News) StopsAfter(ctx context.Context, last int64) (stops []results.StopReport, next int64, err error) {
	entries, err := n.board.Store.StopsAfter(ctx, n.board.Tenant, last)
	for _, e := range entries {
		last = e.ID
		stops = append(stops, results.StopReport{
			Device:    e.DeviceID,
			Time:      ble.Timestamp(e.At),
			Reason:    e.Detail,
			Confirmed: e.Outcome == "ok",
		})
	}
	return stops, last, err
}
