//go:build linux

package fleet

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// user is a tenant with one bridge, and one device that agents may read.
type user struct {
	token  string
	bridge *bridge
}

const tagID = "TAG"

// enrol makes tenants, and attaches their bridges.
func (f *fleet) enrol(at *instance, count int) []*user {
	users := make([]*user, count)
	inParallel(count, func(n int) {
		tenant := fmt.Sprint("user", f.enrolled.Add(1))
		users[n] = &user{token: f.token(tenant, auth.Owner).Token}
		users[n].attach(f.t, at.address)
		eventually(f.t, "the tag is registered", func() bool {
			grant, _ := f.store.Grant(f.t.Context(), tenant, tagID)
			return grant.Level != ""
		})
		assert.NoError(f.t, f.store.SetGrant(f.t.Context(), tenant, store.Grant{DeviceID: tagID, Level: "read"}))
	})
	f.t.Cleanup(func() {
		for _, u := range users {
			_ = u.bridge.CloseNow()
		}
	})
	return users
}

func (u *user) attach(t testing.TB, address string) {
	eventually(t, "a bridge is attached", func() bool {
		b, err := attach(address, u.token, tagID)
		u.bridge = cmp.Or(b, u.bridge)
		return err == nil
	})
}

// callers is how many requests the generator has open at once.
const callers = 16

func inParallel(count int, do func(n int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for n := int(next.Add(1)) - 1; n < count; n = int(next.Add(1)) - 1 {
				do(n)
			}
		})
	}
	all.Wait()
}

// dialect makes the request that reads a user's tag.
type dialect func(address string, u *user) *http.Request

func withSessions(address string, u *user) *http.Request {
	request := newRequest(address, u.token, "POST /mcp", toolCall("read_bluetooth_device", readTag(tagID)))
	request.Header.Set("Mcp-Protocol-Version", "2025-11-25")
	return request
}

func stateless(address string, u *user) *http.Request {
	const revision, prefix = "2026-07-28", "io.modelcontextprotocol/"
	call := toolCall("read_bluetooth_device", readTag(tagID))
	call["params"].(object)["_meta"] = object{
		prefix + "protocolVersion":    revision,
		prefix + "clientInfo":         object{"name": "load", "version": "1"},
		prefix + "clientCapabilities": object{},
	}
	request := newRequest(address, u.token, "POST /mcp", call)
	request.Header.Set("Mcp-Protocol-Version", revision)
	request.Header.Set("Mcp-Method", "tools/call")
	request.Header.Set("Mcp-Name", "read_bluetooth_device")
	return request
}

// load is reads, each of which must succeed, spread over users.
type load struct {
	t     testing.TB
	at    *instance
	users []*user
	speak dialect
}

func (l load) read(n int) time.Duration {
	request := l.speak(l.at.address, l.users[n%len(l.users)])
	began := time.Now()
	if r := do(request); !strings.Contains(r.text, `"hex":"57"`) {
		assert.Fail(l.t, r.text)
	}
	return time.Since(began)
}

// cpuPerCall is in microseconds, and of the instance unless other processes are named.
func (l load) cpuPerCall(others ...*process) float64 {
	const calls = 10_000
	inParallel(max(len(l.users), calls/10), func(n int) { l.read(n) })
	spent := func() (total time.Duration) {
		for _, p := range append(others, l.at.process) {
			total += p.cpu()
		}
		return total
	}
	before := spent()
	inParallel(calls, func(n int) { l.read(n) })
	return float64((spent() - before).Microseconds()) / calls
}

// latency is in milliseconds, for one call at a time.
func (l load) latency(calls int, pause time.Duration) (p50, p99 float64) {
	taken := make([]float64, calls)
	for n := range taken {
		taken[n] = l.read(n).Seconds() * 1000
		time.Sleep(pause)
	}
	slices.Sort(taken)
	return taken[calls/2], taken[calls*99/100]
}

// stat is a field of /proc/PID/stat, by its number in proc(5).
func (p *process) stat(field int) int {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid))
	require.NoError(p.t, err)
	value, err := strconv.Atoi(strings.Fields(string(text))[field-1])
	require.NoError(p.t, err)
	return value
}

func (p *process) cpu() time.Duration {
	return time.Duration(p.stat(14)+p.stat(15)) * 10 * time.Millisecond
}

func (p *process) residentKB() float64 { return float64(p.stat(24)*os.Getpagesize()) / 1000 }
