package output

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/latch"
)

// Guardian stops what this process leaves running if it dies or hangs.
type Guardian interface {
	// Watch returns once the guardian holds the record of the journal in dir.
	Watch(dir string, record Record) error
	Release(token string)
	// Err is why records are not being watched. It never waits.
	Err() error
}

// Database is one owner's part of a database that machines share.
type Database interface {
	latch.Database
	journal.Database
}

// Config is what a Set needs from its process.
type Config struct {
	// Dir holds the journal and the latch.
	Dir string
	// Database is nil on one machine. Guardian is nil where no program is played, or nothing could outlive the process.
	Database Database
	Guardian Guardian
	// Reach connects for a stop that is owed. It returns a link for that alone, with what closes it, or else it
	// attaches a link that the process keeps, and returns neither.
	Reach func(context.Context, Record) (l *link.Link, release func(), err error)
	// Stopped is told of each stop that is news, and Changed of each change to the journal. Either may be nil.
	Stopped func(Report)
	Changed func()
}

// Set is the supervisors of one owner's devices, in one process.
type Set struct {
	Config
	journal *journal.Journal
	latch   latch.Latch
	life    context.Context
	end     context.CancelFunc
	tasks   sync.WaitGroup

	// mu is never held over I/O, nor taken by the holder of a supervisor's.
	mu          sync.Mutex
	supervisors map[string]*Supervisor
	// stoppedAt is the tick of the last stop of every device, and pressedAt that of the owner's last Stop.
	stoppedAt, pressedAt Tick
}

// Open touches nothing yet. Shutdown and then Wait close it.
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
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Shutdown begins to stop every program, and admits nothing more. Stops still work.
func (s *Set) Shutdown() {
	s.end()
	s.EndPrograms(ShuttingDown)
}

// Wait follows Shutdown, once every link has been detached and no method is in use.
func (s *Set) Wait() { s.tasks.Wait() }

// EndPrograms begins to stop every program of this process.
func (s *Set) EndPrograms(why Reason) {
	for _, v := range s.all() {
		v.mu.Lock()
		v.endLocked(v.run, Cause{Reason: why})
		v.mu.Unlock()
	}
}

// For returns a device's supervisor. One that has long had no link, and nothing to do, may be replaced by a new one.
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
	return v.state.Phase == Idle && v.link == nil && v.state.Saved == v.state.Revision && time.Since(v.lastUsed) > time.Hour
}

func (s *Set) all() []*Supervisor {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.supervisors))
}

// Ticket is for a request that arrived at tick.
func (s *Set) Ticket(tick Tick) *Ticket {
	logged, _ := s.journal.StopsLogged() // then it is 0, which is before every stop
	now, age := time.Now(), time.Duration(NextTick()-tick)
	return &Ticket{Tick: tick, logged: sync.OnceValue(func() int64 {
		if age < time.Millisecond {
			return logged
		}
		return s.journal.PlaceAt(now.Add(-age), now, logged)
	})}
}

// objection is what this machine's files have against a request for a device. It has no Reason if they have nothing.
func (s *Set) objection(ticket *Ticket, device string) Cause {
	if s.life.Err() != nil {
		return Cause{Reason: ShuttingDown}
	}
	if state, err := s.latch.Local(); err != nil {
		return Cause{JournalFailed, err}
	} else if state.On {
		return Cause{Reason: OwnerStop}
	}
	if stopped, err := s.journal.StoppedSince(ticket.logged(), device); err != nil {
		return Cause{JournalFailed, err}
	} else if stopped {
		return Cause{Reason: RequestedElsewhere}
	}
	return Cause{}
}

// Journal is what others may ask of the journal. None of it decides what runs or is owed.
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

// Journal is the set's.
func (s *Set) Journal() Journal { return s.journal }

// Latch is what others may ask of the latch. They press and arm it through the Set.
type Latch interface {
	Local() (latch.State, error)
	State(context.Context) (latch.State, error)
	Share(context.Context) error
}

// Latch is the set's.
func (s *Set) Latch() Latch { return s.latch }

// Status lists the devices that any process is running, or that may be running, in order of device.
func (s *Set) Status() []Status {
	concerned, list := s.concerned()
	for _, v := range concerned {
		if status := v.Status(); status.Phase != Idle {
			list = append(list, status)
		}
	}
	slices.SortStableFunc(list, func(a, b Status) int { return cmp.Compare(a.Device, b.Device) })
	return list
}

// Refresh takes over the stops that other processes have come to owe, and writes what could not be written before.
func (s *Set) Refresh(ctx context.Context) {
	concerned, _ := s.concerned()
	for _, v := range concerned {
		_ = v.refresh(ctx) // a request that needs the disk reports its fault
	}
}

// concerned lists the supervisors of all that the journal or this process knows of, and the records that are nobody's.
func (s *Set) concerned() (concerned []*Supervisor, nameless []Status) {
	concerned = slices.DeleteFunc(s.all(), func(v *Supervisor) bool { return v.phase() == Idle })
	for _, record := range s.records() {
		if record.Device == "" {
			nameless = append(nameless, Status{record, Owed})
		} else if v := s.For(record.Device); !slices.Contains(concerned, v) {
			concerned = append(concerned, v)
		}
	}
	return concerned, nameless
}
