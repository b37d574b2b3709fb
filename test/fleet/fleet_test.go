//go:build linux

// Package fleet runs the built binary as servers and gateways, on loopback, under faults and load.
package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

type object = map[string]any

// fleet is a database, and whatever a test starts around it.
type fleet struct {
	t      testing.TB
	binary string
	// shared has the settings that every instance gets.
	shared    []string
	store     *store.Store
	authority *auth.Authority
	enrolled  atomic.Int64

	postgres, redis         testenv.Service
	postgresWire, redisWire *testenv.Wire
}

// alone is for one instance on SQLite.
func alone(t testing.TB, binary string) *fleet {
	f := &fleet{t: t, binary: binary}
	f.use(store.New(t.TempDir()))
	f.shared = []string{"GATTKEEPER_DATA_DIR=" + f.store.Dir()}
	return f
}

// together is for several. With wired, they reach PostgreSQL and Redis through wires that can go silent.
func together(t testing.TB, binary string, wired bool) *fleet {
	f := &fleet{t: t, binary: binary, postgres: testenv.Postgres(t), redis: testenv.Redis(t)}
	db, err := store.NewShared(t.TempDir(), f.postgres.URL)
	require.NoError(t, err)
	f.use(db)
	database, redis := f.postgres.URL, f.redis.URL
	if wired {
		f.postgresWire, f.redisWire = testenv.NewWire(t, f.postgres.Address), testenv.NewWire(t, f.redis.Address)
		database = strings.Replace(database, f.postgres.Address, f.postgresWire.Address, 1)
		redis = "redis://" + f.redisWire.Address
	}
	f.shared = []string{"GATTKEEPER_DATABASE=" + database, "GATTKEEPER_REDIS=" + redis}
	return f
}

func (f *fleet) use(db *store.Store) {
	f.store, f.authority = db, auth.New(db)
	f.t.Cleanup(func() { _ = db.Close() })
}

func (f *fleet) token(tenant, role string) *auth.NewToken {
	made, err := f.authority.CreateToken(
		f.t.Context(),
		auth.Holder{Tenant: tenant},
		auth.TokenRequest{Role: role, Name: role},
	)
	require.NoError(f.t, err)
	return made
}

// process can be ended and started again.
type process struct {
	t         testing.TB
	home      string
	words     []string
	variables []string
	*exec.Cmd
}

func (f *fleet) process(variables []string, args ...string) *process {
	p := &process{t: f.t, home: f.t.TempDir(), words: append([]string{f.binary}, args...)}
	p.variables = append([]string{"HOME=" + p.home, "GATTKEEPER_RADIO=none"}, variables...)
	f.t.Cleanup(func() {
		p.end(syscall.SIGKILL)
		if f.t.Failed() {
			log := p.log()
			f.t.Logf("%v:\n%s", args, log[max(len(log)-3000, 0):])
		}
	})
	return p
}

func (p *process) start() {
	log, err := os.OpenFile(filepath.Join(p.home, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(p.t, err)
	defer log.Close()
	p.Cmd = exec.CommandContext(context.Background(), p.words[0], p.words[1:]...)
	p.Env = p.variables
	p.Dir = p.home
	p.Stderr = log
	p.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(p.t, p.Start())
}

func (p *process) end(signal syscall.Signal) {
	if p.Cmd != nil {
		_ = p.Process.Signal(signal)
		_ = p.Wait()
	}
}

func (p *process) log() string {
	log, _ := os.ReadFile(filepath.Join(p.home, "log"))
	return string(log)
}

// instance is a `gattkeeper serve`.
type instance struct {
	*process
	address, operator string
}

// serve starts them all at the same moment.
func (f *fleet) serve(count int, args ...string) (all []*instance) {
	for range count {
		port, operator := testenv.FreePort(f.t), "127.0.0.1:"+testenv.FreePort(f.t)
		words := []string{
			"serve", "--port", port, "--metrics-address", operator, "--log-json",
			"--tools", "devices,control,diagnostics,firmware", "--calls-per-second", "1000000",
		}
		i := &instance{f.process(f.shared, append(words, args...)...), "127.0.0.1:" + port, operator}
		i.start()
		all = append(all, i)
	}
	for _, i := range all {
		i.awaitReady()
	}
	return all
}

func (i *instance) awaitReady() {
	eventually(
		i.t,
		"the instance is ready",
		func() bool { return send(i.operator, "", "GET /ready", nil).status == http.StatusOK },
	)
}

// metric is the value of one without labels.
func (i *instance) metric(name string) (value float64) {
	_, rest, found := strings.Cut("\n"+send(i.operator, "", "GET /metrics", nil).text, "\n"+name+" ")
	require.True(i.t, found, name)
	_, err := fmt.Sscan(rest, &value)
	require.NoError(i.t, err)
	return value
}

// reply has no status if the server could not be reached.
type reply struct {
	status int
	text   string
}

// at is nil for a path that leads nowhere.
func (r reply) at(path ...any) (value any) {
	_ = json.Unmarshal([]byte(r.text), &value)
	for _, step := range path {
		if list, ok := value.([]any); ok && step.(int) < len(list) {
			value = list[step.(int)]
		} else {
			fields, _ := value.(object)
			value = fields[fmt.Sprint(step)]
		}
	}
	return value
}

func (r reply) ok() bool { return r.at("ok") == true }

var web = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 128}}

func newRequest(address, token, route string, body any) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	var encoded []byte
	if body != nil {
		encoded, _ = json.Marshal(body)
	}
	request, _ := http.NewRequestWithContext(
		context.Background(),
		method,
		"http://"+address+path,
		bytes.NewReader(encoded),
	)
	request.Header = http.Header{
		"Authorization": {"Bearer " + token},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}
	return request
}

func do(request *http.Request) reply {
	response, err := web.Do(request)
	if err != nil {
		return reply{text: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, string(text)}
}

func send(address, token, route string, body any) reply {
	return do(newRequest(address, token, route, body))
}

func toolCall(name string, arguments object) object {
	return object{
		"jsonrpc": "2.0",
		"id":      1,
		"method":  "tools/call",
		"params":  object{"name": name, "arguments": arguments},
	}
}

// tool gives the tool's own JSON, if the request got that far.
func (i *instance) tool(token, name string, arguments object) reply {
	r := send(i.address, token, "POST /mcp", toolCall(name, arguments))
	if text, ok := r.at("result", "content", 0, "text").(string); ok {
		r.text = text
	}
	return r
}

func requireOK(t testing.TB, r reply) reply {
	t.Helper()
	require.True(t, r.ok(), r.text)
	return r
}

func eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(45 * time.Second); !condition(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting until %s", what)
	}
}
