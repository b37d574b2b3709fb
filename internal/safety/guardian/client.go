package guardian

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

const (
	// startTimeout is how long a new guardian has to answer.
	startTimeout = 5 * time.Second
	// maxMissed is how many heartbeats a running guardian may leave unanswered.
	maxMissed = 4
)

// Client keeps a guardian running, and answering, for as long as it has records to watch. It implements
// output.Guardian.
type Client struct {
	command []string

	mu      sync.Mutex
	watched map[string]message
	// current is nil while there is no guardian.
	current   *process
	heartbeat *time.Timer

	// failure is why there is no guardian although one is needed. It is atomic so that Err can read it while the
	// mutex is held to start a guardian.
	failure atomic.Pointer[ble.Error]
}

// NewClient takes the command line that runs Serve on its standard streams.
func NewClient(command ...string) *Client {
	return &Client{command: command, watched: map[string]message{}}
}

// Watch returns once a guardian has said that it holds the record.
func (c *Client) Watch(dir string, record output.Record) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := message{Watch: &record, Dir: dir}
	c.watched[record.Token] = m
	if c.current == nil || c.current.sendAndAwait(m) != nil {
		c.replaceLocked()
	}
	return c.Err()
}

// Release says that a record's stop was delivered.
func (c *Client) Release(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.watched, token)
	if c.current != nil {
		_ = c.current.send(message{Release: token}) // the next heartbeat notices a guardian that has gone
	}
	if len(c.watched) == 0 {
		c.hangUpLocked()
	}
}

// Err returns why the records are not being watched, or nil. It never waits.
func (c *Client) Err() error {
	if failure := c.failure.Load(); failure != nil {
		return failure
	}
	return nil
}

// Close leaves the guardian to stop whatever has not been released.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.watched)
	c.hangUpLocked()
}

func (c *Client) hangUpLocked() {
	if c.current != nil {
		c.heartbeat.Stop()
		c.current.hangUp()
	}
	c.current = nil
	c.failure.Store(nil)
}

// beat sends a heartbeat, and replaces a guardian that has stopped answering. It counts missing answers and not time,
// so that the guardian is not blamed when it was this process that was frozen.
func (c *Client) beat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return
	}
	if c.current.unanswered.Load() >= maxMissed && c.current.awaitAnswers(heartbeatEvery) != nil {
		c.replaceLocked()
		return
	}
	if err := c.current.send(message{}); err != nil {
		c.replaceLocked()
		return
	}
	c.heartbeat.Reset(heartbeatEvery)
}

// replaceLocked starts a guardian with every record, in place of one that has died, is ending or is frozen.
func (c *Client) replaceLocked() {
	old := c.current
	// A guardian that is ending has closed its end of the pipe, so the send fails. It is busy with its last stops,
	// and must not be killed.
	frozen := old != nil && old.send(message{}) == nil
	fresh, err := start(c.command)
	for _, m := range c.watched {
		if err == nil {
			err = fresh.send(m)
		}
	}
	if err == nil {
		err = fresh.awaitAnswers(startTimeout)
	}
	if err == nil && frozen {
		old.kill() // it would otherwise stop the outputs when it woke
	}
	c.hangUpLocked()
	if err != nil {
		fresh.hangUp()
		c.failure.Store(ble.Errorf(ble.UnexpectedError,
			"cannot start the guardian that stops outputs if this process dies: %w", err).
			WithHint("No output runs without it; check that the gattkeeper binary can still be run."))
		return
	}
	c.current = fresh
	c.heartbeat = time.AfterFunc(heartbeatEvery, c.beat)
}

// process is one guardian, as its parent sees it.
type process struct {
	command *exec.Cmd
	pipe    *os.File
	// unanswered counts the answers that the guardian still owes. answered signals that one has come, has room for
	// one signal, and is closed when the guardian has exited.
	unanswered atomic.Int64
	answered   chan struct{}
}

func start(command []string) (*process, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p := &process{
		command:  exec.CommandContext(context.Background(), command[0], command[1:]...),
		pipe:     ours,
		answered: make(chan struct{}, 1),
	}
	p.unanswered.Store(1) // it answers once when it starts
	p.command.Stdin = theirs
	p.command.SysProcAttr = detached()
	answers, err := p.command.StdoutPipe()
	if err == nil {
		err = p.command.Start()
	}
	if err != nil {
		return p, err
	}
	// Nothing waits for this goroutine, because the guardian must be able to outlive this process.
	go func() {
		for lines := bufio.NewScanner(answers); lines.Scan(); {
			if lines.Text() == answer {
				p.unanswered.Add(-1)
			}
			nudge.Send(p.answered)
		}
		close(p.answered)
		_ = p.command.Wait()
	}()
	return p, nil
}

func (p *process) send(m message) error {
	p.unanswered.Add(1)
	_ = p.pipe.SetWriteDeadline(time.Now().Add(maxMissed * heartbeatEvery)) // not every system's pipes have deadlines
	return json.NewEncoder(p.pipe).Encode(m)
}

func (p *process) sendAndAwait(m message) error {
	if err := p.send(m); err != nil {
		return err
	}
	return p.awaitAnswers(maxMissed * heartbeatEvery)
}

func (p *process) awaitAnswers(timeout time.Duration) error {
	for giveUp := time.After(timeout); p.unanswered.Load() > 0; {
		select {
		case _, alive := <-p.answered:
			if !alive {
				return errors.New("it has exited")
			}
		case <-giveUp:
			return errors.New("it did not answer")
		}
	}
	return nil
}

func (p *process) hangUp() {
	if p != nil {
		_ = p.pipe.Close() // every message has been written
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // it may have ended since
}
