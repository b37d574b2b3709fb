package logsim

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/tosim"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/analysis"
)

const (
	// maxRequests bounds the memory that different writes can take.
	maxRequests = 100_000
	// maxTurns is how many different answers in a row are kept for one request, so that a request that was sent all
	// the time leaves room for the others.
	maxTurns = 200
	// maxReplyBytes bounds the values of all replies, where each also counts as valueCost. With the most notifications,
	// the file then still has fewer entries than the simulator opens.
	maxReplyBytes = 512 << 10
	valueCost     = 40
	// answerWithin is how soon after a write a value may be its result.
	answerWithin = 2 * time.Second
)

// script turns a device's writes, and what followed each, into replies.
type script struct {
	// writes has the analysed writes that were answered, and answers has the notifications that answered them.
	writes  map[frameID]*analysis.Frame
	answers map[frameID]bool

	// current is the latest write, until the next one ends it.
	current *exchange
	// toRead is what a read of each characteristic would now give in the simulation, where that is known.
	toRead map[evidence.Key][]byte

	requests  []*request
	byID      map[requestID]*request
	usedBytes int
	leftOut   int
}

// frameID is how an event is found again in the analysis.
type frameID struct {
	at    int64
	kind  trace.Kind
	value string
}

func idOfEvent(e *trace.Event) frameID { return frameID{e.Time.UnixNano(), e.Kind, string(e.Value)} }

func idOfFrame(f *analysis.Frame) frameID {
	return frameID{f.Time.UnixNano(), f.Group.Kind, string(f.Value)}
}

// exchange is one write and its outcome.
type exchange struct {
	written evidence.Key
	at      time.Time
	link    int
	// isPartial says that the log has only a part of the write, or of what followed it.
	isPartial bool
	tosim.Reply
}

// request is the writes to one characteristic that differ at most in their counter.
type request struct {
	written evidence.Key
	// turns are its outcomes in order. Times counts the writes in a row that had each.
	turns []tosim.Reply
	// unanswered counts its writes since the last that had an outcome.
	unanswered int
}

type requestID struct {
	written evidence.Key
	spelt   string
}

func newScript(report *analysis.Report) *script {
	s := &script{
		writes: map[frameID]*analysis.Frame{}, answers: map[frameID]bool{},
		toRead: map[evidence.Key][]byte{}, byID: map[requestID]*request{},
	}
	for _, group := range report.Groups {
		for _, frame := range group.Frames {
			if group.Kind == trace.Write {
				s.writes[idOfFrame(frame)] = frame
			}
		}
	}
	return s
}

// isReply reports whether a notification answers a write that has come before it. The analysis passes over a partial
// write, so what comes soon after one is taken to answer it.
func (s *script) isReply(e *trace.Event) bool {
	return s.answers[idOfEvent(e)] || s.current.isJustBefore(e) && s.current.isPartial
}

// isJustBefore reports whether there is an exchange, and an event could be a part of it.
func (x *exchange) isJustBefore(e *trace.Event) bool {
	return x != nil && x.link == e.Link && e.Time.Sub(x.at) <= answerWithin
}

// partial takes a value of which the log has only a part. An exchange that may include it gives no reply.
func (s *script) partial(key evidence.Key, e *trace.Event) {
	switch x := s.current; {
	case e.Kind == trace.Write:
		s.current = &exchange{written: key, at: e.Time, link: e.Link, isPartial: true}
	case x.isJustBefore(e) && x.answersOn(key):
		x.isPartial = true
	}
}

func (x *exchange) answersOn(key evidence.Key) bool {
	return slices.ContainsFunc(x.Answers, func(a tosim.Answer) bool { return a.To == key })
}

// write begins an exchange.
func (s *script) write(written evidence.Key, e *trace.Event, named *attributes) {
	s.current = &exchange{written: written, at: e.Time, link: e.Link}
	s.current.When.Value = slices.Clone(e.Value)
	s.toRead[written] = s.current.When.Value
	write := s.writes[idOfEvent(e)]
	if write == nil {
		return
	}
	frames := framesOf(write)
	s.current.When = frames[0]
	for i, reply := range write.Replies {
		to, isNamed := named.keyOf(reply.Group.Characteristic)
		if isNamed && len(reply.Value) <= ble.MaxValueLength {
			s.answers[idOfFrame(reply)] = true
			s.toRead[to] = reply.Value
			s.current.add(to, max(reply.Time.Sub(e.Time).Round(time.Millisecond), 0), frames[i+1])
		}
	}
}

// add adds a value to the outcome. A characteristic's values are sent together, so that they stay in order.
func (x *exchange) add(to evidence.Key, after time.Duration, value program.Frame) {
	at := slices.IndexFunc(x.Answers, func(a tosim.Answer) bool { return a.To == to })
	if at < 0 {
		at = len(x.Answers)
		x.Answers = append(x.Answers, tosim.Answer{To: to, After: after})
	}
	x.Answers[at].Values = append(x.Answers[at].Values, value)
}

func (s *script) refuse(written evidence.Key, code byte) {
	if s.current != nil && s.current.written == written {
		s.current.Error = code
	}
}

// lose takes a lost link for the outcome of the write just before it, as with a command to restart, and reports whether
// it did. It does not if the device has taken the same write before and stayed connected.
func (s *script) lose(e *trace.Event) bool {
	x := s.current
	if !x.isJustBefore(e) || x.isPartial {
		return false
	}
	stayed := func(turn tosim.Reply) bool { return !turn.Disconnect }
	earlier := s.byID[requestID{x.written, x.When.Spell()}]
	x.Disconnect = earlier == nil || earlier.unanswered == 0 && !slices.ContainsFunc(earlier.turns, stayed)
	return x.Disconnect
}

// read takes a value that was read soon after a write for that write's result, if the simulation would give another.
// It leaves alone a characteristic that notifies, since a reply would also send the value.
func (s *script) read(key evidence.Key, e *trace.Event) {
	x := s.current
	before, isKnown := s.toRead[key]
	followsWrite := x.isJustBefore(e) && !x.answersOn(key)
	switch {
	case !isKnown:
		s.toRead[key] = slices.Clone(e.Value)
	case followsWrite && !bytes.Equal(before, e.Value) && !e.Characteristic.Subscribable():
		s.toRead[key] = slices.Clone(e.Value)
		x.add(key, 0, program.Frame{Value: s.toRead[key]})
	}
}

// endExchange files the latest write under its request.
func (s *script) endExchange() {
	x := s.current
	s.current = nil
	if x == nil || x.isPartial {
		return
	}
	hasOutcome := x.Error != 0 || len(x.Answers) > 0 || x.Disconnect
	id := requestID{x.written, x.When.Spell()}
	r := s.byID[id]
	if r == nil && len(s.requests) < maxRequests {
		r = &request{written: x.written}
		s.byID[id] = r
		s.requests = append(s.requests, r)
	}
	switch {
	case r != nil && x.Error != 0:
		s.endUnanswered(r, x.When)
		s.addTurn(r, x.Reply)
	case r != nil && hasOutcome:
		s.addTurn(r, x.Reply)
	case r != nil:
		r.unanswered++
	case hasOutcome:
		s.leftOut++
	}
}

// endUnanswered makes a turn of the writes that had no outcome. It is for a request that is sometimes refused, since
// those writes were not.
func (s *script) endUnanswered(r *request, when program.Frame) {
	if r.unanswered > 0 {
		r.unanswered--
		s.addTurn(r, tosim.Reply{When: when})
	}
}

// addTurn adds an outcome. The writes before it that had none get this one too, so that the later turns stay in step:
// the app may not have been listening yet, or the answer may be missing from the log.
func (s *script) addTurn(r *request, reply tosim.Reply) {
	reply.Times, r.unanswered = 1+r.unanswered, 0
	last := len(r.turns) - 1
	switch cost := costOf(reply); {
	case last >= 0 && outcomeOf(r.turns[last]) == outcomeOf(reply):
		r.turns[last].Times += reply.Times
	case len(r.turns) == maxTurns || s.usedBytes+cost > maxReplyBytes:
		s.leftOut++
	default:
		s.usedBytes += cost
		r.turns = append(r.turns, reply)
	}
}

// outcomeOf returns text that is the same for two replies if they differ only in their delays.
func outcomeOf(reply tosim.Reply) string {
	text := fmt.Sprint(reply.Error, reply.Disconnect)
	for _, answer := range reply.Answers {
		for _, value := range answer.Values {
			text += fmt.Sprintf(",%s:%s", answer.To, value.Spell())
		}
	}
	return text
}

func costOf(reply tosim.Reply) int {
	cost := valueCost + len(reply.When.Value)
	for _, answer := range reply.Answers {
		for _, value := range answer.Values {
			cost += valueCost + len(value.Value)
		}
	}
	return cost
}

// replies returns every characteristic's replies. A request's last outcome stays for good.
func (s *script) replies(named *attributes) map[evidence.Key][]tosim.Reply {
	s.endExchange()
	replies := map[evidence.Key][]tosim.Reply{}
	for _, r := range s.requests {
		if last := len(r.turns) - 1; last >= 0 && r.turns[last].Error != 0 {
			s.endUnanswered(r, r.turns[last].When)
		}
		turns := r.turns
		// The app got past such a refusal by pairing, which a simulation would not remember.
		if slices.ContainsFunc(turns, func(turn tosim.Reply) bool { return !asksForPairing(turn) }) {
			turns = slices.DeleteFunc(turns, asksForPairing)
		}
		for i, turn := range turns {
			if i == len(turns)-1 {
				turn.Times = 0
			}
			for j, answer := range turn.Answers {
				turn.Answers[j].Repeated = named.instances[answer.To.UUID] > 1
			}
			replies[r.written] = append(replies[r.written], turn)
		}
	}
	return replies
}

func asksForPairing(reply tosim.Reply) bool {
	return reply.Error != 0 && ble.ATTError(reply.Error).WantsPairing()
}
