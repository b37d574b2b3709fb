package output

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/latch"
)

// Guardian stops what this process leaves running if it dies or hangs.
type Guardian interface {
	// Watch returns once the guardian has the record. dir is the folder of the journal that the record is in.
	Watch(dir string, record Record) error
	// Release tells the guardian that the record with this token needs no stop any more.
	Release(token string)
	// Err returns why records are not being watched, or nil. It never waits.
	Err() error
}

// Database is one owner's part of a database that machines share.
type Database interface {
	latch.Database
	journal.Database
}

// StartUpFunc is the type of Config.StartUp.
type StartUpFunc func(context.Context, *link.Link, Handshake) (stop []program.Frame, err error)

// Config is what a Set needs from its process.
type Config struct {
	// Dir holds the journal and the latch.
	Dir string
	// Database is nil unless machines share one. Guardian is nil if the process plays no programs, or if nothing
	// that it starts could outlive it.
	Database Database
	Guardian Guardian
	// Reach connects to a device whose stop is owed. It has two ways to succeed. It may return a link that is for
	// the stop alone, with a function that closes it. Or it may Attach a link that the process keeps, and return nil.
	Reach func(context.Context, Record) (l *link.Link, release func(), err error)
	// StartUp runs a handshake on a new link, and returns the stop frames for that link. If it is nil, the stop of a
	// device that needs one stays owed.
	StartUp StartUpFunc
	// Stopped is called for each stop of something that was on, and for a stop's first failure. Changed is called
	// after each write to the journal. Either may be nil.
	Stopped func(Report)
	Changed func()
}

// Set holds the supervisors of one owner's devices, in one process.
type Set struct {
	Config
	journal  *journal.Journal
	latch    latch.Latch
	lifetime context.Context
	end      context.CancelFunc
	tasks    sync.WaitGroup

	// mu is never held during I/O, and is never taken while a supervisor's mutex is held.
	mu          sync.Mutex
	supervisors map[string]*Supervisor
	// stoppedAt is the tick of the last stop of all devices. pressedAt is the tick of the owner's last Stop.
	stoppedAt, pressedAt Tick
}

// Open returns a Set, without touching the disk. To close it, call Shutdown and then Wait.
func Open(config Config) *Set {
	s := &Set{Config: config, latch: latch.NewFile(config.Dir), supervisors: map[string]*Supervisor{}}
	s.journal = journal.New(config.Dir, config.Database)
	if config.Database != nil {
		s.latch = latch.NewShared(config.Dir, config.Database)
	}
	if s.Stopped == nil {
		s.Stopped = func(Report) {}
	}
	if s.Changed == nil {
		s.Changed = func() {}
	}
	s.lifetime, s.end = context.WithCancel(context.Background())
	return s
}

// Shutdown begins to stop every program, and admits nothing more. Stops still work.
func (s *Set) Shutdown() {
	s.end()
	s.EndPrograms(ShuttingDown)
}

// Wait waits for the set's goroutines. Call it after Shutdown, when every link is detached and no method is in use.
func (s *Set) Wait() { s.tasks.Wait() }

// EndPrograms begins to stop every program of this process.
func (s *Set) EndPrograms(why Reason) {
	for _, v := range s.all() {
		v.mu.Lock()
		v.endLocked(v.run, Cause{Reason: why})
		v.mu.Unlock()
	}
}

// For returns a device's supervisor. Do not keep it without a link attached: one that has had no link and nothing to
// do for an hour may be replaced by a new one.
func (s *Set) For(device string) *Supervisor {
	const crowded = 1024
	s.mu.Lock()
	defer s.mu.Unlock()
	id := ble.CanonicalID(device)
	v := s.supervisors[id]
	if v == nil {
		if len(s.supervisors) >= crowded {
			maps.DeleteFunc(s.supervisors, func(_ string, v *Supervisor) bool { return v.isForgettable() })
		}
		v = newSupervisor(s, device, s.stoppedAt)
		s.supervisors[id] = v
	}
	v.lastUsed = time.Now()
	return v
}

func (v *Supervisor) isForgettable() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	isUnused := v.state.Phase == Idle && v.link == nil && v.state.Saved == v.state.Revision
	return isUnused && time.Since(v.lastUsed) > time.Hour
}

func (s *Set) all() []*Supervisor {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.supervisors))
}

// Ticket returns the ticket of a request that arrived at tick.
func (s *Set) Ticket(tick Tick) *Ticket {
	logged, _ := s.journal.StopsLogged() // after an error it is 0, which is before every stop
	now := time.Now()
	age := time.Duration(NextTick() - tick)
	return &Ticket{Tick: tick, logPosition: sync.OnceValue(func() int64 {
		if age < time.Millisecond {
			return logged
		}
		return s.journal.PositionAt(now.Add(-age), now, logged)
	})}
}

// objection returns why a request for a device must be refused, judging by this machine's files alone. The Cause has
// no Reason if the request may go ahead.
func (s *Set) objection(ticket *Ticket, device string) Cause {
	if s.lifetime.Err() != nil {
		return Cause{Reason: ShuttingDown}
	}
	if state, err := s.latch.Local(); err != nil {
		return Cause{JournalFailed, err}
	} else if state.On {
		return Cause{Reason: OwnerStop}
	}
	if stopped, err := s.journal.StoppedSince(ticket.logPosition(), device); err != nil {
		return Cause{JournalFailed, err}
	} else if stopped {
		return Cause{Reason: RequestedElsewhere}
	}
	return Cause{}
}

// Journal is the part of the journal that other packages may use. None of it starts or stops a device.
// With a shared database, Adopt and ClearShared change which stops are owed.
type Journal interface {
	NoteGrantsChanged() error
	LogStop(device string) error
	Driven(device string) bool
	Modified() time.Time
	ClearUnreadable() error
	// These are for machines that share a database. Call Share after each change.
	Share(context.Context) error
	Adopt(context.Context) error
	SharedRecords(context.Context) ([]Record, error)
	ClearShared(ctx context.Context, isOff func(Record) bool) ([]Record, error)
}

// Journal returns the set's journal.
func (s *Set) Journal() Journal { return s.journal }

// Latch is the part of the latch that other packages may use. To press or arm it, they call the Set.
type Latch interface {
	Local() (latch.State, error)
	State(context.Context) (latch.State, error)
	Share(context.Context) error
}

// Latch returns the set's latch.
func (s *Set) Latch() Latch { return s.latch }

// Status lists the devices that any process is running, or that may be running, in order of device.
func (s *Set) Status() []Status {
	active, list := s.activeSupervisors()
	for _, v := range active {
		if status := v.Status(); status.Phase != Idle {
			list = append(list, status)
		}
	}
	slices.SortStableFunc(list, func(a, b Status) int { return cmp.Compare(a.Device, b.Device) })
	return list
}

// Refresh takes over the stops that other processes have left owed, and retries writes to the journal that failed.
func (s *Set) Refresh(ctx context.Context) {
	active, _ := s.activeSupervisors()
	for _, v := range active {
		_ = v.refresh(ctx) // the next request that needs the disk reports the error
	}
}

// activeSupervisors returns the supervisor of each device that is not idle, or that has a record in the journal. It
// also returns the unreadable records whose device is unknown.
func (s *Set) activeSupervisors() (active []*Supervisor, nameless []Status) {
	active = slices.DeleteFunc(s.all(), func(v *Supervisor) bool { return v.phase() == Idle })
	for _, record := range s.records() {
		if record.Device == "" {
			nameless = append(nameless, Status{record, Owed})
		} else if v := s.For(record.Device); !slices.Contains(active, v) {
			active = append(active, v)
		}
	}
	return active, nameless
}
