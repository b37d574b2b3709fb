package stops

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// otherMachines is how the latch and the journal reach other machines. Open chooses between oneMachine and
// sharedDatabase, so that nothing else has to ask which it is.
type otherMachines interface {
	// journalChanged is called when the journal has changed, and bridgesChanged when a bridge has attached or gone.
	journalChanged()
	bridgesChanged()
	// keepSharing writes the latch and the journal to the database in the background, and retries until that succeeds.
	keepSharing()
	// shareLatch writes the latch to the database. After a failure it goes on trying in the background.
	shareLatch(context.Context) error
	// shareStop is shareLatch for a Stop that someone is waiting for. It also reports on other machines' devices.
	shareStop(context.Context) (reports []output.Report, inDatabase bool, err error)
	// adopt brings the journal up to date with the database.
	adopt(context.Context) error
	// adoptForReport is adopt before a report on what is running, where that is needed. Its notes say if it failed.
	adoptForReport(context.Context) (notes []string)
	// runningElsewhere lists the devices that only other machines have records of.
	runningElsewhere(ctx context.Context, here []output.Status) (statuses []output.Status, notes []string)
	// confirmOff clears other machines' records of devices that were turned off by hand, and logs each.
	confirmOff(ctx context.Context, isMeant func(output.Status) bool, log func(device string)) error
	// wait returns once keepSharing has finished.
	wait()
}

// oneMachine is for a database in the data directory, which no other machine can see.
type oneMachine struct{}

func (oneMachine) journalChanged()                         {}
func (oneMachine) bridgesChanged()                         {}
func (oneMachine) keepSharing()                            {}
func (oneMachine) wait()                                   {}
func (oneMachine) shareLatch(context.Context) error        { return nil }
func (oneMachine) adopt(context.Context) error             { return nil }
func (oneMachine) adoptForReport(context.Context) []string { return nil }

func (oneMachine) shareStop(context.Context) ([]output.Report, bool, error) { return nil, false, nil }

func (oneMachine) runningElsewhere(context.Context, []output.Status) ([]output.Status, []string) {
	return nil, nil
}

func (oneMachine) confirmOff(context.Context, func(output.Status) bool, func(string)) error {
	return nil
}
