package guardian

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
)

// patience bounds each wait for the guardian.
const patience = 5 * time.Second

// Watcher stops what this process leaves running if it dies or hangs.
type Watcher interface {
	// Watch returns once the guardian holds the entry.
	Watch(journal.Journal, journal.Entry) error
	Release(token string)
	// Err is why entries are not being watched.
	Err() error
	Close()
}

// Client keeps a guardian running for as long as it has entries to watch.
type Client struct {
	command []string

	mu      sync.Mutex
	watched map[string]message
	// pipe is nil while there is no guardian.
	pipe      *os.File
	heartbeat *time.Timer

	// failure is why there is no guardian although one is needed. Err reads it without the
	// mutex, since it is asked before each frame and a stop would wait behind it.
	failure atomic.Pointer[ble.Error]
}

// NewClient takes the command line that runs Serve on its standard streams.
func NewClient(command ...string) *Client {
	return &Client{command: command, watched: map[string]message{}}
}

// Watch returns once a guardian holds the entry.
func (c *Client) Watch(j journal.Journal, e journal.Entry) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := message{Watch: &e, Journal: j}
	c.watched[e.Token] = m
	c.sendLocked(m)
	return c.Err()
}

// Release says that an entry's stop was delivered.
func (c *Client) Release(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, watched := c.watched[token]; !watched {
		return
	}
	delete(c.watched, token)
	c.sendLocked(message{Release: token})
	if len(c.watched) == 0 {
		c.hangUpLocked()
	}
}

// Err is why the entries are not being watched, or nil. It never waits.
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
	if c.pipe != nil {
		c.heartbeat.Stop()
		_ = c.pipe.Close() // every message has been written
	}
	c.pipe = nil
	c.failure.Store(nil)
}

func (c *Client) beat() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pipe != nil {
		c.sendLocked(message{})
	}
}

// sendLocked starts a guardian, with every entry, if there is none or it has died.
func (c *Client) sendLocked(m message) {
	if c.pipe == nil || c.writeLocked(m) != nil {
		c.hangUpLocked()
		if len(c.watched) == 0 {
			return
		}
		if err := c.startLocked(); err != nil {
			c.hangUpLocked()
			c.failure.Store(ble.Errorf(ble.UnexpectedError, "cannot start the guardian that stops outputs if this process dies: %w", err).
				WithHint("No output runs without it; check that the gattkeeper binary can still be run."))
			return
		}
	}
	c.heartbeat.Reset(heartbeatEvery)
}

func (c *Client) writeLocked(m message) error {
	_ = c.pipe.SetWriteDeadline(time.Now().Add(patience)) // not every system's pipes have deadlines
	return json.NewEncoder(c.pipe).Encode(m)
}

func (c *Client) startLocked() error {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirs.Close()
	c.pipe, c.heartbeat = ours, time.AfterFunc(heartbeatEvery, c.beat)

	process := exec.CommandContext(context.Background(), c.command[0], c.command[1:]...)
	process.Stdin, process.SysProcAttr = theirs, detached()
	output, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return err
	}
	greeting := make(chan string, 1)
	// The guardian outlives us when it matters, so nothing waits for this.
	go func() {
		line, _ := bufio.NewReader(output).ReadString('\n')
		greeting <- strings.TrimSpace(line)
		_ = process.Wait()
	}()
	select {
	case line := <-greeting:
		if line != ready {
			return errors.New("it exited at once")
		}
	case <-time.After(patience):
		return errors.New("it did not answer")
	}
	for _, m := range c.watched {
		err = errors.Join(err, c.writeLocked(m))
	}
	return err
}
