package stops

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/startup"
	"github.com/gattkeeper/gattkeeper/internal/safety/datadirs"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Stop applies to everything that the user runs, whichever data directory it uses. So the owner's stop, status and arm
// reach the journal and the latch of every data directory that this user's processes have used.

// otherDir is the default tenant's safety core in another data directory, open for one operation.
type otherDir struct {
	datadirs.Dir
	outputs *output.Set
	// latchErr is why Stop could not be saved there.
	latchErr error
}

type otherDirs struct {
	dirs []*otherDir
	// err is why the directories could not all be listed.
	err error
}

func (k *Keeper) listOtherDirs() ([]datadirs.Dir, error) {
	if k.config.OtherDataDirs == nil {
		return nil, nil
	}
	return k.config.OtherDataDirs()
}

func (k *Keeper) openOtherDirs() otherDirs {
	listed, err := k.listOtherDirs()
	return otherDirs{err: err, dirs: lists.Map(listed, func(dir datadirs.Dir) *otherDir {
		config := output.Config{
			Dir: journalDir(dir.Path, access.DefaultTenant), Reach: k.reachAlone, StartUp: startup.ForStop,
		}
		return &otherDir{Dir: dir, outputs: output.Open(config)}
	})}
}

func (o otherDirs) close() {
	for _, dir := range o.dirs {
		dir.outputs.Shutdown()
		dir.outputs.Wait()
	}
}

// stopEach runs stop in all the directories at once, so that one which is stuck delays no other.
func (o otherDirs) stopEach(stop func(*otherDir) []output.Report) []output.Report {
	reports := make([][]output.Report, len(o.dirs))
	var all sync.WaitGroup
	for i, dir := range o.dirs {
		all.Go(func() { reports[i] = stop(dir) })
	}
	all.Wait()
	return slices.Concat(reports...)
}

// notes says what the operation may have missed.
func (o otherDirs) notes() []string {
	if o.err == nil {
		return nil
	}
	return []string{
		fmt.Sprintf("Processes with another data directory cannot be found, so this covers none of them: %v.", o.err),
	}
}

// pressInOtherDirs presses Stop in each other data directory. If the latch cannot be saved in one that a process is
// using, it returns latchErr. The same failure in an unused directory only gets a note.
func (k *Keeper) pressInOtherDirs(ctx context.Context) (reports []output.Report, notes []string, latchErr error) {
	others := k.openOtherDirs()
	defer others.close()
	reports = others.stopEach(func(dir *otherDir) []output.Report {
		finish, _, err := dir.outputs.Press(ctx)
		dir.latchErr = err
		return finish()
	})
	for _, dir := range others.dirs {
		if dir.latchErr != nil && dir.InUse {
			latchErr = dir.latchErr
		} else if dir.latchErr != nil {
			note := "Stop could not be saved in the data directory " + dir.Path + ", which no process is using."
			notes = append(notes, note)
		}
	}
	return reports, append(notes, others.notes()...), latchErr
}

// LogStopInOtherDirs keeps the requests that are waiting in other data directories from starting a device after it has
// been stopped here.
func (k *Keeper) LogStopInOtherDirs(device string) {
	others := k.openOtherDirs()
	defer others.close()
	for _, dir := range others.dirs {
		if dir.InUse {
			_ = dir.outputs.Journal().LogStop(device) // nothing starts on a disk that fails
		}
	}
}

// InheritStop turns Stop on if it is on in another data directory, and this one is too new to have had it pressed.
func (k *Keeper) InheritStop(ctx context.Context) error {
	if own, err := k.outputs.Latch().Local(); own.On || own.Generation > 0 {
		return err
	}
	others := k.openOtherDirs()
	defer others.close()
	for _, dir := range others.dirs {
		if latch, err := dir.outputs.Latch().Local(); latch.On && err == nil {
			finish, _, err := k.outputs.Press(ctx)
			finish()
			return err
		}
	}
	return nil
}

// OtherDirsInUse lists the user's other data directories in which a process is running.
func (k *Keeper) OtherDirsInUse() (paths []string) {
	dirs, _ := k.listOtherDirs() // status reports a list that cannot be read
	for _, dir := range dirs {
		if dir.InUse {
			paths = append(paths, dir.Path)
		}
	}
	return paths
}
