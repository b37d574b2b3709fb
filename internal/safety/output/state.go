// Package output is the safety core: it decides what runs on each device, and which stops are owed. Nothing else
// writes the journal, plays a program or sends a stop. docs/safety.md has the diagram of its states.
//
// Read it in this order. state.go has every decision, as a pure function. supervisor.go feeds one device's events to
// that function and carries out the effects, with the help of admit.go, run.go, stop.go and record.go. set.go holds
// the supervisors of one owner, and owner.go has the owner's Stop.
package output

// Phase is what is known of a device.
type Phase string

// The phases. The journal has a record of the device in all but Idle.
const (
	// Idle is known to be off, or to have nothing on that needs a stop.
	Idle Phase = "idle"
	// Untimed has taken a raw write, which may have started something. Only a stop ends it.
	Untimed Phase = "untimed"
	// Running plays a program, or waits for its record to be saved so that it can.
	Running Phase = "running"
	// Stopping has its stop frames on their way.
	Stopping Phase = "stopping"
	// Unacknowledged has had a stop that it cannot answer. If its link is lost soon, the stop may not have arrived.
	Unacknowledged Phase = "unacknowledged"
	// Owed may be running, and its stop has not been delivered.
	Owed Phase = "owed"
	// Elsewhere is run by another process.
	Elsewhere Phase = "elsewhere"
)

// State is all that the decisions about one device depend on.
type State struct {
	Phase Phase `json:"phase"`
	// Guarded says that what may be on moves or heats.
	Guarded bool `json:"guarded,omitempty"`
	// Blind says that the stop frames are unknown: the record cannot be read, or no profile drives the device.
	Blind  bool `json:"blind,omitempty"`
	Linked bool `json:"linked,omitempty"`

	// Revision counts the changes that the journal must follow, and Saved is the latest that it has.
	Revision int `json:"revision,omitempty"`
	Saved    int `json:"saved,omitempty"`
	// Run is the revision that began the latest program, and so its name. RunTicket is that program's ticket.
	Run       int  `json:"run,omitempty"`
	RunTicket Tick `json:"runTicket,omitempty"`

	// Newest is the newest ticket that has been admitted. Every ticket below Oldest has been overtaken by a stop.
	Newest Tick `json:"newest,omitempty"`
	Oldest Tick `json:"oldest,omitempty"`
}

// Kind is what happened.
type Kind string

// The kinds of event, each with the fields of Event that it uses.
const (
	// Start asks to play a program: Ticket, Guarded.
	Start Kind = "start"
	// Write asks to send something once: Ticket, and Guarded if it may start something that moves or heats, with
	// Blind if nothing is known to stop that.
	Write Kind = "write"
	// End says that a program is over, for whatever reason: Revision, Ticket, LeaveAsSet.
	End Kind = "end"
	// Stop asks for a stop: Ticket, and HasFrames with Guarded if it brings frames of its own.
	Stop Kind = "stop"
	// StopDelivered and StopFailed answer SendStop. The first has Acknowledged.
	StopDelivered Kind = "stopDelivered"
	StopFailed    Kind = "stopFailed"
	// Saved and SaveFailed answer Save: Revision.
	Saved      Kind = "saved"
	SaveFailed Kind = "saveFailed"
	// Found tells what the journal held at a Revision: Phase, Guarded, HasFrames, and Settled if it shows that
	// another process has delivered the stop that this one knew of.
	Found Kind = "found"
	// LinkUp is also how an owed stop is tried again on the link that there is. LinkClosed is a deliberate end.
	LinkUp     Kind = "linkUp"
	LinkLost   Kind = "linkLost"
	LinkClosed Kind = "linkClosed"
	// LinkHeld answers WatchLink, and says that the link has outlasted the doubt about a stop: Revision.
	LinkHeld Kind = "linkHeld"
	// ConfirmedOff is the owner's word that the device has been turned off by hand.
	ConfirmedOff Kind = "confirmedOff"
)

// Event is one input of the state machine.
type Event struct {
	Kind         Kind  `json:"kind"`
	Ticket       Tick  `json:"ticket,omitempty"`
	Revision     int   `json:"revision,omitempty"`
	Phase        Phase `json:"phase,omitempty"`
	Guarded      bool  `json:"guarded,omitempty"`
	Blind        bool  `json:"blind,omitempty"`
	HasFrames    bool  `json:"hasFrames,omitempty"`
	LeaveAsSet   bool  `json:"leaveAsSet,omitempty"`
	Acknowledged bool  `json:"acknowledged,omitempty"`
	Settled      bool  `json:"settled,omitempty"`
}

// Effect is what a supervisor must do after an event. It begins them in order, and waits for none.
type Effect string

// The effects.
const (
	// Halt withdraws the program, so that no more of its frames leave.
	Halt     Effect = "halt"
	SendStop Effect = "sendStop"
	// Save makes the journal match the state.
	Save Effect = "save"
	Play Effect = "play"
	// Tell reports how a stop went.
	Tell Effect = "tell"
	// Retry keeps trying to reach the device for as long as its stop is owed.
	Retry     Effect = "retry"
	WatchLink Effect = "watchLink"
)

// Refusal is why a Start or a Write was not admitted. It is empty for one that was.
type Refusal string

// The refusals.
const (
	Overtaken        Refusal = "overtaken"
	Superseded       Refusal = "superseded"
	StopPending      Refusal = "stopPending"
	RunningElsewhere Refusal = "runningElsewhere"
	Reserved         Refusal = "reserved"
	NotLinked        Refusal = "notLinked"
	StopUnknown      Refusal = "stopUnknown"
)

// Refuses says why Next would not admit a Start or a Write.
func (s State) Refuses(e Event) Refusal {
	switch {
	case e.Ticket < s.Oldest:
		return Overtaken
	case s.Phase == Elsewhere:
		return RunningElsewhere
	case s.Phase == Stopping || s.Phase == Owed:
		return StopPending
	case !s.Linked:
		return NotLinked
	case s.Phase == Running && e.Kind == Start && e.Ticket < s.RunTicket:
		return Superseded
	case s.Phase == Running && e.Kind == Write && e.Guarded && s.Guarded:
		return Reserved
	case s.Blind && e.Kind == Start && !e.Guarded:
		return StopUnknown // a harmless program's stop would pass for the one that is not known
	}
	return ""
}

// Permits has the last word on each frame of a request that was admitted. needs is the revision that its admission
// made, or 0 if it made none.
func (s State) Permits(ticket Tick, needs int) bool {
	return s.Refuses(Event{Ticket: ticket}) == "" && needs <= s.Saved
}

// Next is the state machine. An event that does not apply, such as the end of a program that has been replaced,
// changes nothing.
func (s State) Next(e Event) (State, []Effect) {
	t := &transition{State: s}
	switch e.Kind {
	case Start, Write:
		t.admit(e)
	case End:
		t.end(e)
	case Stop:
		t.stop(e)
	case StopDelivered, StopFailed:
		t.stopAnswered(e)
	case Saved, SaveFailed:
		t.saveAnswered(e)
	case Found:
		t.found(e)
	case LinkUp:
		t.Linked = true
		if t.Phase == Owed && !t.Blind {
			t.sendStop()
		}
	case LinkLost, LinkClosed:
		t.linkEnded(e)
	case LinkHeld:
		if t.Phase == Unacknowledged && t.Revision == e.Revision {
			t.clear()
		}
	case ConfirmedOff:
		if t.Phase == Owed || t.Phase == Untimed || t.Phase == Unacknowledged {
			t.withdraw()
			t.clear()
		}
	}
	return t.State, t.effects
}

// transition is a state while Next changes it.
type transition struct {
	State
	effects []Effect
}

func (t *transition) do(effects ...Effect) { t.effects = append(t.effects, effects...) }

func (t *transition) admit(e Event) {
	if t.Refuses(e) != "" {
		return
	}
	t.Newest = max(t.Newest, e.Ticket)
	if e.Kind == Write && !e.Guarded {
		return
	}
	// Whatever was left on stays this record's to stop.
	t.Guarded = e.Guarded || t.Guarded && t.Phase != Unacknowledged
	if e.Kind == Start && t.Phase == Running {
		t.do(Halt)
	}
	t.save()
	if e.Kind == Start {
		t.Phase, t.Blind, t.Run, t.RunTicket = Running, false, t.Revision, e.Ticket
	} else if t.Phase != Running {
		t.Phase, t.Blind = Untimed, e.Blind && (t.Blind || t.Phase != Untimed)
	}
}

func (t *transition) end(e Event) {
	if t.Phase != Running || t.Run != e.Revision {
		return
	}
	t.Oldest = max(t.Oldest, e.Ticket)
	if e.LeaveAsSet && !t.Guarded {
		t.do(Halt)
		t.clear()
		t.do(Tell)
	} else {
		t.beginStop()
	}
}

func (t *transition) stop(e Event) {
	t.Oldest = max(t.Oldest, e.Ticket)
	switch {
	case t.Phase == Stopping:
	case e.HasFrames:
		t.Blind, t.Guarded = false, t.Guarded || e.Guarded
		t.beginStop()
	case t.Phase == Running || t.Phase == Untimed || t.Phase == Owed:
		t.beginStop()
	}
}

func (t *transition) stopAnswered(e Event) {
	doubtful := t.Guarded && !e.Acknowledged
	switch {
	case t.Phase != Stopping:
	case e.Kind == StopFailed || doubtful && !t.Linked:
		t.owe()
	case doubtful:
		t.Phase = Unacknowledged
		t.save()
		t.do(Tell, WatchLink)
	default:
		t.clear()
		t.do(Tell)
	}
}

func (t *transition) saveAnswered(e Event) {
	if e.Kind == SaveFailed {
		if t.Phase == Running || t.Phase == Untimed {
			t.beginStop()
		}
		return
	}
	if t.Phase == Running && t.Saved < t.Run && t.Run <= e.Revision {
		t.do(Play)
	}
	t.Saved = max(t.Saved, e.Revision)
}

func (t *transition) found(e Event) {
	switch {
	case e.Revision != t.Revision || t.Phase == Running || t.Phase == Stopping:
		return // this process knows better
	// A record that is merely gone proves nothing. It is written again, and what it covered is stopped.
	case t.Phase == Untimed && e.Phase == Idle && !e.Settled:
		t.beginStop()
		if t.Blind { // there is no stop to send, so beginStop has saved nothing
			t.save()
		}
		return
	case t.Phase == Owed && !e.Settled && !t.Blind:
		if e.Phase == Idle {
			t.save()
		}
		return
	case t.Phase == Unacknowledged && e.Phase == Idle:
		return
	case t.Phase != e.Phase:
		t.withdraw() // another process has stopped the device, or taken it
	}
	t.Phase, t.Guarded, t.Blind = e.Phase, e.Guarded, (e.Phase == Owed || e.Phase == Untimed) && !e.HasFrames
	switch {
	case t.Phase != Owed || t.Blind:
	case t.Linked:
		t.sendStop()
	default:
		t.do(Retry)
	}
}

func (t *transition) linkEnded(e Event) {
	t.Linked = false
	switch {
	case t.Phase == Unacknowledged && e.Kind == LinkClosed:
		t.clear()
	case t.Phase == Unacknowledged || t.Phase == Running:
		t.beginStop()
	}
}

// beginStop sends the stop if it can, and otherwise owes it.
func (t *transition) beginStop() {
	from := t.Phase
	t.withdraw()
	switch {
	case t.Blind: // only the owner's word, or a stop that brings frames, ends that
	case !t.Linked:
		t.owe()
	case from == Untimed:
		t.sendStop()
		t.save() // so that the stop is owed if this process dies now
	default:
		t.sendStop()
	}
}

// withdraw takes back everything that has been admitted.
func (t *transition) withdraw() {
	t.Oldest = max(t.Oldest, t.Newest+1)
	if t.Phase == Running {
		t.do(Halt)
	}
}

func (t *transition) sendStop() {
	t.Phase = Stopping
	t.do(SendStop)
}

func (t *transition) owe() {
	t.Phase = Owed
	t.save()
	t.do(Tell, Retry)
}

func (t *transition) clear() {
	t.Phase, t.Guarded, t.Blind = Idle, false, false
	t.save()
}

func (t *transition) save() {
	t.Revision++
	t.do(Save)
}
