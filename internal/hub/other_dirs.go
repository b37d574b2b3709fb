package hub

import (
	"context"
	"fmt"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"

	"github.com/gattkeeper/gattkeeper/internal/safety/datadirs"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// Stop is for the user, not for a folder. So the owner's stop, status and arm reach the journal and the latch of every
// data directory that this user's processes have used.

// otherDirs is those of the default tenant, open for one operation.
type otherDirs struct {
	sets []*output.Set
	dirs []datadirs.Dir
	// err says that there may be more.
	err error
}

func (h *Hub) openOtherDirs() (others otherDirs) {
	if h.settings.OtherDataDirs != nil {
		others.dirs, others.err = h.settings.OtherDataDirs()
	}
	for _, dir := range others.dirs {
		others.sets = append(others.sets, output.Open(output.Config{Dir: journalDir(dir.Path, DefaultTenant), Reach: h.reachAlone}))
	}
	return others
}

func (o otherDirs) close() {
	for _, set := range o.sets {
		set.Shutdown()
		set.Wait()
	}
}

// stop does them all at once, so that a stuck one delays no other.
func (o otherDirs) stop(stop func(*output.Set) []output.Report) (reports []output.Report) {
	each := make([][]output.Report, len(o.sets))
	var all sync.WaitGroup
	for i, set := range o.sets {
		all.Go(func() { each[i] = stop(set) })
	}
	all.Wait()
	for _, some := range each {
		reports = append(reports, some...)
	}
	return reports
}

// notes says what the operation may have missed.
func (o otherDirs) notes() []string {
	if o.err == nil {
		return nil
	}
	return []string{fmt.Sprintf("Processes with another data directory cannot be found, so this covers none of them: %v.", o.err)}
}

// checkStopFindsUs refuses to move a device of this machine that `gattkeeper stop` in another terminal might miss.
func (c *call) checkStopFindsUs() error {
	if why := c.hub.settings.Unlisted; why != nil && !c.link.Remote() {
		return ble.Errorf(ble.ConfigError, "nothing that moves or heats is started, since `gattkeeper stop` could not find this process: %w", why).
			WithHint("Make ~/.local/state/gattkeeper writable for it, and start it again.")
	}
	return nil
}

// logStopInOtherDirs keeps the requests that wait there from starting the device after this stop.
func (h *Hub) logStopInOtherDirs(device string) {
	others := h.openOtherDirs()
	defer others.close()
	for i, set := range others.sets {
		if others.dirs[i].InUse {
			_ = set.Journal().LogStop(device) // nothing starts on a disk that fails
		}
	}
}

// InheritStop turns Stop on if it is on in another data directory, and this one is too new to have had it pressed.
func (h *Hub) InheritStop(ctx context.Context) error {
	if own, err := h.outputs.Latch().Local(); own.On || own.Generation > 0 {
		return err
	}
	others := h.openOtherDirs()
	defer others.close()
	for _, set := range others.sets {
		if latch, err := set.Latch().Local(); latch.On && err == nil {
			finish, _, err := h.outputs.Press(ctx)
			finish()
			return err
		}
	}
	return nil
}

// notesOnOtherDirs is for a change to grants, which belong to one data directory.
func (h *Hub) notesOnOtherDirs() (notes []string) {
	if h.settings.OtherDataDirs == nil {
		return nil
	}
	dirs, _ := h.settings.OtherDataDirs() // `status` reports a list that cannot be read
	for _, dir := range dirs {
		if dir.InUse {
			notes = append(notes, fmt.Sprintf(
				"A Gattkeeper process is running with the data directory %s, whose grants are its own. To change those, repeat this with --data-dir.", dir.Path))
		}
	}
	return notes
}
