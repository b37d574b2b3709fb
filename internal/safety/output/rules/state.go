// Package rules is the safety core's state machine for one device. It decides whether a request is admitted, when a
// stop is sent, and when a stop is owed. It is pure: it has no clock, lock, file or link, so its tests can try every
// order of events. Package output feeds it events, and carries out the effects that it returns.
package rules

// Tick puts the requests and stops of one process in order. The state machine calls a request's tick its ticket.
type Tick uint64

// Phase is what is known of a device.
type Phase string

// The phases. The journal has a record of the device in every phase but Idle.
const (
	// Idle means that the device is known to be off, or to have nothing on that needs a stop.
	Idle Phase = "idle"
	// Untimed means that the device has had a raw write, which may have started something. Only a stop ends that.
	Untimed Phase = "untimed"
	// Running means that a program is playing, or will as soon as its record is saved.
	Running Phase = "running"
	// Stopping means that the stop frames are being sent.
	Stopping Phase = "stopping"
	// Unacknowledged means that a stop was sent which the device has no way to confirm. If the link is lost soon
	// afterwards, the stop may not have arrived.
	Unacknowledged Phase = "unacknowledged"
	// Owed means that the device may be running, and its stop has not been delivered.
	Owed Phase = "owed"
	// Elsewhere means that another process is running a program on the device.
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

	// Revision counts the changes that must be written to the journal. Saved is the latest one that has been.
	Revision int `json:"revision,omitempty"`
	Saved    int `json:"saved,omitempty"`
	// Run is the revision at which the latest program was admitted, and identifies it. RunTicket is its ticket.
	Run       int  `json:"run,omitempty"`
	RunTicket Tick `json:"runTicket,omitempty"`

	// Newest is the newest ticket that has been admitted. Tickets below Oldest are refused: a stop came after them.
	Newest Tick `json:"newest,omitempty"`
	Oldest Tick `json:"oldest,omitempty"`
}

// Kind is what happened.
type Kind string

// The kinds of event. Each comment names the fields of Event that the kind uses.
const (
	// Start asks to play a program. It uses Ticket and Guarded.
	Start Kind = "start"
	// Write asks to send something once. It uses Ticket. Guarded says that the write may start something that moves
	// or heats, and Blind that no frames are known to stop that.
	Write Kind = "write"
	// End says that the program with this Revision is over, for whatever reason. Requests older than Ticket are then
	// refused. LeaveAsSet says that no stop should follow, which holds only if nothing moves or heats.
	End Kind = "end"
	// Stop asks for a stop. It uses Ticket. If it brings its own stop frames, it also uses HasFrames and Guarded.
	Stop Kind = "stop"
	// StopDelivered and StopFailed answer the effect SendStop. StopDelivered uses Acknowledged.
	StopDelivered Kind = "stopDelivered"
	StopFailed    Kind = "stopFailed"
	// Saved and SaveFailed answer the effect Save. They use Revision.
	Saved      Kind = "saved"
	SaveFailed Kind = "saveFailed"
	// Found tells what the journal held when the state was at Revision, in Phase, Guarded and HasFrames. Settled says
	// that the journal proves that the stop which this process knew of is no longer owed.
	Found Kind = "found"
	// LinkUp says that there is a link. It is also sent to retry an owed stop on the existing link. LinkLost says
	// that the link failed, and LinkClosed that it was closed on purpose.
	LinkUp     Kind = "linkUp"
	LinkLost   Kind = "linkLost"
	LinkClosed Kind = "linkClosed"
	// LinkHeld answers the effect WatchLink. It says that the link has lasted so long after an unacknowledged stop
	// that the stop must have arrived. It uses Revision.
	LinkHeld Kind = "linkHeld"
	// ConfirmedOff says that the owner has turned the device off by hand.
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

// Effect is something that a supervisor must do after an event. It begins the effects in order, and waits for none.
type Effect string

// The effects.
const (
	// Halt ends the program, so that no more of its frames are sent.
	Halt Effect = "halt"
	// SendStop sends the stop frames.
	SendStop Effect = "sendStop"
	// Save makes the journal match the state.
	Save Effect = "save"
	// Play begins to send the frames of the latest program.
	Play Effect = "play"
	// Tell reports how a stop went.
	Tell Effect = "tell"
	// Retry keeps trying to reach the device for as long as its stop is owed.
	Retry Effect = "retry"
	// WatchLink waits to see whether the link lasts after an unacknowledged stop.
	WatchLink Effect = "watchLink"
)

// Refusal is why a Start or a Write was not admitted. It is empty for one that was.
type Refusal string

// The refusals.
const (
	Overtaken        Refusal = "overtaken"        // a stop came after the request arrived
	Superseded       Refusal = "superseded"       // a newer program is already running
	StopPending      Refusal = "stopPending"      // a stop is being sent, or is owed
	RunningElsewhere Refusal = "runningElsewhere" // another process is running a program
	Reserved         Refusal = "reserved"         // a program that moves or heats has the device to itself
	NotLinked        Refusal = "notLinked"        // there is no link
	StopUnknown      Refusal = "stopUnknown"      // something may be on that no known frames stop
)

func (r Refusal) Error() string { return string(r) }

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
		return StopUnknown // a harmless program's stop would be mistaken for the unknown one
	}
	return ""
}

// Permits is the final check before each frame of an admitted request is sent. needs is the revision that admitting
// the request made, which must be saved first. It is 0 if there was none.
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
	// If something that moves or heats was left on, the new record is still responsible for stopping it.
	t.Guarded = e.Guarded || t.Guarded && t.Phase != Unacknowledged
	if e.Kind == Start && t.Phase == Running {
		t.do(Halt)
	}
	t.save()
	if e.Kind == Start {
		t.Phase = Running
		t.Blind = false
		t.Run = t.Revision
		t.RunTicket = e.Ticket
	} else if t.Phase != Running {
		t.Blind = e.Blind && (t.Blind || t.Phase != Untimed)
		t.Phase = Untimed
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
		t.Blind = false
		t.Guarded = t.Guarded || e.Guarded
		t.beginStop()
	case t.Phase == Running || t.Phase == Untimed || t.Phase == Owed:
		t.beginStop()
	}
}

func (t *transition) stopAnswered(e Event) {
	unacknowledged := t.Guarded && !e.Acknowledged
	switch {
	case t.Phase != Stopping:
	case e.Kind == StopFailed || unacknowledged && !t.Linked:
		t.owe()
	case unacknowledged:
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
		return // what this process knows is more recent than the journal
	// A record that has only gone missing does not prove a stop. So it is written again, and the device is stopped.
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
	t.Phase = e.Phase
	t.Guarded = e.Guarded
	t.Blind = (e.Phase == Owed || e.Phase == Untimed) && !e.HasFrames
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
	case t.Blind: // there is nothing to send until a stop brings frames, or the owner turns the device off
	case !t.Linked:
		t.owe()
	case from == Untimed:
		t.sendStop()
		t.save() // so that the stop is owed if this process dies now
	default:
		t.sendStop()
	}
}

// withdraw cancels every request that has been admitted so far.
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
	t.Phase = Idle
	t.Guarded = false
	t.Blind = false
	t.save()
}

func (t *transition) save() {
	t.Revision++
	t.do(Save)
}
