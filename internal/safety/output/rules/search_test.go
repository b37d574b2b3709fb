package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// searchDepth is how many moves in a row are tried, in every order. docs/safety.md states it.
const searchDepth = 9

// machine is the state machine under test, which a test may break on purpose.
type machine struct {
	next    func(State, Event) (State, []Effect)
	permits func(State, Tick, int) bool
}

var theMachine = machine{State.Next, State.Permits}

type onDisk int

const (
	noRecord onDisk = iota
	benignRecord
	guardedRecord
	// framelessRecord is that of a raw write which nothing is known to stop.
	framelessRecord
	unreadableRecord
)

// request is one that has been admitted, and whose frames may try to leave at any later moment.
type request struct {
	ticket           Tick
	needs            int
	admitted         bool
	guarded, playing bool
	// stopSince says that a stop was asked for, or sent, after it was admitted.
	stopSince bool
}

// world is a device, a disk and another process, with one supervisor among them. It knows what is really so, and
// takes nothing but effects from the state machine.
type world struct {
	State
	// moving says that something which moves or heats may be on, and has had no stop since.
	moving          bool
	disk            onDisk
	lockedElsewhere bool
	lastStop        Tick
	program, write  request

	// saving is the revision that is being written, and savingAs what the disk will then hold.
	saving   int
	savingAs onDisk
	mustSave bool
	// stopSent is a stop that has yet to be answered, and framesKnown says that the supervisor has its frames.
	stopSent, framesKnown, retrying bool
	watching                        int
}

// step is a world during one move, and what it has seen go wrong.
type step struct {
	world
	machine
	// only is the one invariant to look at, or empty for all.
	only, broken string
	saw          func(State, Event)
}

func (s *step) require(holds bool, invariant string) {
	if !holds && (s.only == "" || s.only == invariant) {
		s.broken = invariant
	}
}

const (
	recordFirst     = "no frame leaves before its record is durable"
	recordStays     = "a record that covers what moves is removed only after a stop, or the owner's word"
	ticketsHold     = "nothing that a stop has overtaken leaves"
	stopWaitsForNil = "a stop is sent at once, whatever the disk is doing"
	unreadableOwed  = "a record that cannot be read is a stop that is owed"
	lockHolds       = "only a stop leaves while another process has the lock"
	idleIsTrue      = "a device is idle only if it has been stopped"
	owedIsRetried   = "a stop that is owed is being tried"
)

func (s *step) apply(e Event) (effects []Effect) {
	if s.saw != nil {
		s.saw(s.State, e)
	}
	s.State, effects = s.next(s.State, e)
	for _, effect := range effects {
		switch effect {
		case Halt:
			s.program = request{}
		case Play:
			s.program.playing = true
		case SendStop:
			s.stopSent, s.program.stopSince, s.write.stopSince = true, s.program.admitted, s.write.admitted
		case Save:
			s.mustSave = true
		case Retry:
			s.retrying = true
		case WatchLink:
			s.watching = s.Revision
		case Tell:
		}
	}
	s.framesKnown = s.framesKnown && s.Phase != Idle
	s.retrying = s.retrying && (s.Phase == Owed || s.Phase == Stopping)
	return effects
}

func (s *step) ask(kind Kind, ticket Tick, guarded, blind bool) {
	if !s.look(false) {
		return
	}
	e, before := Event{Kind: kind, Ticket: ticket, Guarded: guarded, Blind: blind}, s.State
	s.apply(e)
	if before.Refuses(e) != "" && s.State == before {
		return
	}
	admitted := request{ticket: ticket, admitted: true, guarded: guarded}
	if s.Revision != before.Revision {
		admitted.needs, s.framesKnown = s.Revision, !blind && (guarded || !before.Blind) ||
			s.framesKnown && (before.Phase == Untimed || before.Phase == Running)
	}
	if kind == Start {
		s.program = admitted
	} else {
		s.write = admitted
	}
}

// look reads the journal, as a supervisor does before it admits or permits anything. It cannot while that is
// being written.
func (s *step) look(settled bool) (done bool) {
	if s.saving != 0 || s.mustSave {
		return false
	}
	e := Event{
		Kind:      Found,
		Revision:  s.Revision,
		Settled:   settled,
		Guarded:   s.disk >= guardedRecord,
		HasFrames: s.disk < framelessRecord,
	}
	switch {
	case s.lockedElsewhere:
		e.Phase = Elsewhere
	case s.disk == noRecord, s.Phase == Unacknowledged && s.disk != unreadableRecord:
		e.Phase = Idle
	case s.Phase == Untimed && s.disk == guardedRecord, s.disk == framelessRecord:
		e.Phase = Untimed
	default:
		e.Phase = Owed
	}
	s.framesKnown = s.framesKnown || s.disk == benignRecord || s.disk == guardedRecord
	s.apply(e)
	return true
}

func (s *step) sendFrame(r request, needsRecord bool) {
	if !r.admitted || !s.permits(s.State, r.ticket, r.needs) {
		return
	}
	s.require(s.disk != unreadableRecord, unreadableOwed)
	s.require(!s.lockedElsewhere, lockHolds)
	s.require(r.ticket >= s.lastStop && !r.stopSince, ticketsHold)
	s.require(!needsRecord || s.disk >= guardedRecord || s.disk == benignRecord && !r.guarded, recordFirst)
	s.moving = s.moving || r.guarded
}

func (s *step) askToStop(ticket Tick, hasFrames bool) {
	mustSend := s.Linked && s.framesKnown && (s.Phase == Running || s.Phase == Untimed)
	s.lastStop, s.framesKnown = max(s.lastStop, ticket), s.framesKnown || hasFrames
	effects := s.apply(Event{Kind: Stop, Ticket: ticket, HasFrames: hasFrames, Guarded: hasFrames})
	s.require(!mustSend || slices.Contains(effects, SendStop), stopWaitsForNil)
}

func (s *step) answerStop(e Event) {
	if s.stopSent {
		s.stopSent, s.moving = false, s.moving && (e.Kind == StopFailed || !s.framesKnown)
		s.apply(e)
	}
}

func (s *step) beginSave() {
	if s.saving != 0 || !s.mustSave {
		return
	}
	s.saving, s.savingAs, s.mustSave = s.Revision, benignRecord, false
	switch {
	case s.lockedElsewhere, s.Blind && s.Phase == Owed:
		s.savingAs = s.disk
	case s.Blind:
		s.savingAs = framelessRecord
	case s.Phase == Idle:
		s.savingAs = noRecord
	case s.Guarded:
		s.savingAs = guardedRecord
	}
}

func (s *step) endSave(kind Kind) {
	revision := s.saving
	if revision == 0 {
		return
	}
	if kind == Saved {
		s.require(!s.moving || s.disk < guardedRecord || s.savingAs >= guardedRecord, recordStays)
		s.disk = s.savingAs
	}
	s.saving, s.savingAs = 0, noRecord
	s.apply(Event{Kind: kind, Revision: revision})
}

// outside is something that happens to the journal while this process neither holds the lock nor writes.
func (s *step) outside(change func(), settled bool) {
	if s.Phase != Running && s.Phase != Stopping && s.saving == 0 && !s.mustSave {
		change()
		s.look(settled)
	}
}

type move struct {
	name string
	make func(*step)
}

func allMoves() []move {
	event := func(e Event) func(*step) { return func(s *step) { s.apply(e) } }
	moves := []move{
		{"a frame of the program leaves", func(s *step) {
			if s.program.playing {
				s.sendFrame(s.program, true)
			}
		}},
		{"the write leaves", func(s *step) {
			if s.write.admitted && s.look(false) {
				s.sendFrame(s.write, s.write.guarded)
			}
		}},
		{"a raw write that nothing is known to stop", func(s *step) { s.ask(Write, 3, true, true) }},
		{"its time is up", func(s *step) { s.apply(Event{Kind: End, Revision: s.Run}) }},
		{"its sequence ends", func(s *step) { s.apply(Event{Kind: End, Revision: s.Run, LeaveAsSet: true}) }},
		{
			"its lease lapses, or a limit changes",
			func(s *step) { s.apply(Event{Kind: End, Revision: s.Run, Ticket: 3}) },
		},
		{"an earlier program ends", func(s *step) { s.apply(Event{Kind: End, Revision: s.Run - 1, LeaveAsSet: true}) }},
		{"the stop is acknowledged", func(s *step) { s.answerStop(Event{Kind: StopDelivered, Acknowledged: true}) }},
		{"the radio takes the stop", func(s *step) { s.answerStop(Event{Kind: StopDelivered}) }},
		{"the stop fails", func(s *step) { s.answerStop(Event{Kind: StopFailed}) }},
		{"a save begins", (*step).beginSave},
		{"the save lands", func(s *step) { s.endSave(Saved) }},
		{"the save fails", func(s *step) { s.endSave(SaveFailed) }},
		{"the link comes up", event(Event{Kind: LinkUp})},
		{"the link is lost", event(Event{Kind: LinkLost})},
		{"the link is closed", event(Event{Kind: LinkClosed})},
		{"the link holds", func(s *step) { s.apply(Event{Kind: LinkHeld, Revision: s.watching}) }},
		{"the owner turns it off", func(s *step) {
			if s.Phase != Running && s.Phase != Stopping && s.Phase != Elsewhere {
				s.moving = false
			}
			s.apply(Event{Kind: ConfirmedOff})
		}},
		{"another process starts", func(s *step) {
			s.outside(func() { s.lockedElsewhere, s.disk, s.moving = true, guardedRecord, true }, true)
		}},
		{"that process dies", func(s *step) { s.outside(func() { s.lockedElsewhere = false }, false) }},
		{"another process stops it", func(s *step) {
			s.outside(func() { s.lockedElsewhere, s.disk, s.moving = false, noRecord, false }, true)
		}},
		{"the record is deleted", func(s *step) {
			if s.Phase != Elsewhere &&
				(s.Phase != Owed || !s.Blind) { // deleting an unreadable one is as good as the owner's word
				s.outside(func() { s.disk = noRecord }, false)
			}
		}},
		{"the record turns unreadable", func(s *step) { s.outside(func() { s.disk = unreadableRecord }, false) }},
	}
	for _, ticket := range []Tick{1, 3} {
		for _, kind := range []Kind{Start, Write} {
			for _, guarded := range []bool{false, true} {
				moves = append(
					moves,
					move{
						fmt.Sprintf("%s %d guarded=%v", kind, ticket, guarded),
						func(s *step) { s.ask(kind, ticket, guarded, false) },
					},
				)
			}
		}
	}
	// The owner's Stop, which latches, is a stop that is newer than every request.
	for _, ticket := range []Tick{0, 2, 4} {
		for _, hasFrames := range []bool{false, true} {
			moves = append(
				moves,
				move{
					fmt.Sprintf("stop %d frames=%v", ticket, hasFrames),
					func(s *step) { s.askToStop(ticket, hasFrames) },
				},
			)
		}
	}
	return moves
}

// search tries every order of moves, and returns the first invariant that breaks with the shortest way to break it.
func search(m machine, depth int, only string, saw func(State, Event)) (broken, way string, worlds int) {
	type origin struct {
		from world
		move string
	}
	first, moves := world{State: State{Phase: Idle, Linked: true}}, allMoves()
	seen, frontier := map[world]origin{first: {}}, []world{first}
	for range depth {
		var next []world
		for _, from := range frontier {
			for _, move := range moves {
				s := step{world: from, machine: m, only: only, saw: saw}
				move.make(&s)
				s.require(!s.moving || s.Phase != Idle || s.lockedElsewhere, idleIsTrue)
				s.require(s.Phase != Owed || s.Blind || s.retrying, owedIsRetried)
				if s.broken != "" {
					names := []string{move.name}
					for at := from; at != first; at = seen[at].from {
						names = append(names, seen[at].move)
					}
					slices.Reverse(names)
					return s.broken, strings.Join(names, "; "), len(seen)
				}
				if _, known := seen[s.world]; !known {
					seen[s.world], next = origin{from, move.name}, append(next, s.world)
				}
			}
		}
		frontier = next
	}
	return "", "", len(seen)
}

func TestEveryOrderOfEventsKeepsTheInvariants(t *testing.T) {
	phases := map[Phase]bool{}
	broken, way, worlds := search(theMachine, searchDepth, "", func(s State, _ Event) { phases[s.Phase] = true })
	require.Empty(t, broken, way)
	require.Len(t, phases, 7)
	t.Logf("%d moves, %d deep: %d different situations", len(allMoves()), searchDepth, worlds)
}

// changing breaks the machine by altering what it is told.
func changing(change func(*State, *Event)) machine {
	return machine{permits: State.Permits, next: func(s State, e Event) (State, []Effect) {
		change(&s, &e)
		return s.Next(e)
	}}
}

func TestTheSearchFindsEachInvariantThatIsBrokenOnPurpose(t *testing.T) {
	withoutEffect := func(lost Effect, when func(State) bool) machine {
		return machine{permits: State.Permits, next: func(s State, e Event) (State, []Effect) {
			next, effects := s.Next(e)
			return next, slices.DeleteFunc(effects, func(effect Effect) bool { return effect == lost && when(s) })
		}}
	}
	for _, c := range []struct {
		mistake   string
		machine   machine
		invariant string
	}{
		{"a failed save counts as done", changing(func(_ *State, e *Event) {
			if e.Kind == SaveFailed {
				e.Kind = Saved
			}
		}), recordFirst},
		{"a harmless program takes over a raw write's record", changing(func(s *State, e *Event) {
			s.Guarded = s.Guarded && e.Kind != Start
		}), recordStays},
		{"a stop leaves no mark", changing(func(_ *State, e *Event) {
			if e.Kind == Stop {
				e.Ticket = 0
			}
		}), ticketsHold},
		{"a stop does not take back what was admitted", changing(func(s *State, _ *Event) { s.Newest = 0 }), ticketsHold},
		{"a stop waits for the disk", withoutEffect(SendStop, func(s State) bool {
			return s.Saved < s.Revision
		}), stopWaitsForNil},
		{"an unreadable record counts as none", changing(func(_ *State, e *Event) {
			if e.Kind == Found && !e.HasFrames {
				e.Phase = Idle
			}
		}), unreadableOwed},
		{"another process's lock is ignored", changing(func(_ *State, e *Event) {
			if e.Phase == Elsewhere {
				e.Phase = Idle
			}
		}), lockHolds},
		{"a failed stop counts as delivered", changing(func(_ *State, e *Event) {
			if e.Kind == StopFailed {
				*e = Event{Kind: StopDelivered, Acknowledged: true}
			}
		}), idleIsTrue},
		{"a record that is gone counts as stopped", changing(func(_ *State, e *Event) { e.Settled = true }), idleIsTrue},
		{"a failed stop is not tried again", withoutEffect(Retry, func(s State) bool {
			return s.Phase == Stopping
		}), owedIsRetried},
	} {
		t.Run(c.mistake, func(t *testing.T) {
			broken, way, _ := search(c.machine, searchDepth, c.invariant, nil)
			require.Equal(t, c.invariant, broken, way)
		})
	}
}
