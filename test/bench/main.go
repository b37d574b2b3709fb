// Command bench measures MCP servers over stdio: the time from start to the reply to tools/list, resident memory, and
// the time of a ble_read call. The servers take turns, so that they share the machine's conditions.
//
//	bench DEVICE CHARACTERISTIC 'COMMAND ARG...'...
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

const (
	rounds        = 10
	readsPerRound = 300
	roundLimit    = time.Minute
)

// samples holds one server's measurements. Times are in milliseconds, and memory in MiB.
type samples struct {
	start, read, memoryAtStart, memoryPeak []float64
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: bench DEVICE CHARACTERISTIC 'COMMAND ARG...'...")
	}
	read := fmt.Sprintf(`{"name":"ble_read","arguments":{"device":%q,"characteristic":%q}}`, os.Args[1], os.Args[2])
	commands := os.Args[3:]
	// The reads must not fill the user's own audit log.
	data, err := os.MkdirTemp("", "bench")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("GATTKEEPER_DATA_DIR", data); err != nil {
		log.Fatal(err)
	}
	results := make([]samples, len(commands))
	for round := range rounds + 1 {
		for i, command := range commands {
			into := &results[i]
			if round == 0 {
				into = &samples{} // this round is not counted: it warms caches, and creates any database
			}
			if err := measure(strings.Fields(command), read, into); err != nil {
				log.Fatalf("%s: %v", command, err)
			}
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "start ms\tMiB at start\tMiB peak\tread p50 ms\tread p99 ms\tserver")
	for i, r := range results {
		fmt.Fprintf(table, "%.1f\t%.1f\t%.1f\t%.3f\t%.3f\t%s\n",
			quantile(r.start, 0.5), quantile(r.memoryAtStart, 0.5), quantile(r.memoryPeak, 0.5),
			quantile(r.read, 0.5), quantile(r.read, 0.99), commands[i])
	}
	if err := errors.Join(table.Flush(), os.RemoveAll(data)); err != nil {
		log.Fatal(err)
	}
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

func millisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

func measure(command []string, read string, into *samples) error {
	ctx, cancel := context.WithTimeout(context.Background(), roundLimit)
	defer cancel()
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	in, inErr := process.StdinPipe()
	out, outErr := process.StdoutPipe()
	start := time.Now()
	if err := errors.Join(inErr, outErr, process.Start()); err != nil {
		return err
	}
	s := &client{in: in, out: bufio.NewReader(out), pid: process.Process.Pid}

	const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	s.request("initialize", hello, `"serverInfo"`)
	s.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	s.request("tools/list", "{}", `"ble_read"`)
	into.start = append(into.start, millisecondsSince(start))
	into.memoryAtStart = append(into.memoryAtStart, s.memory("VmRSS:"))
	for range readsPerRound {
		start := time.Now()
		s.request("tools/call", read, `"ok":true`)
		into.read = append(into.read, millisecondsSince(start))
	}
	into.memoryPeak = append(into.memoryPeak, s.memory("VmHWM:"))
	return errors.Join(s.err, in.Close(), process.Wait())
}

// client is a minimal MCP client, so that little of the time measured is its own. It keeps its first error, and sends
// nothing after that.
type client struct {
	in     io.Writer
	out    *bufio.Reader
	pid    int
	nextID int
	err    error
}

func (s *client) send(line string) {
	if s.err == nil {
		_, s.err = io.WriteString(s.in, line+"\n")
	}
}

func (s *client) request(method, params, expected string) {
	s.nextID++
	s.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, s.nextID, method, params))
	if s.err != nil {
		return
	}
	var reply []byte
	reply, s.err = s.out.ReadBytes('\n')
	if s.err == nil && !bytes.Contains(reply, []byte(expected)) {
		s.err = fmt.Errorf("the reply to %s lacks %s: %s", method, expected, reply)
	}
}

// memory reads one field of the server's /proc/PID/status.
func (s *client) memory(field string) (mebibytes float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.pid))
	if err == nil {
		_, rest, _ := strings.Cut(string(status), field)
		_, err = fmt.Sscan(rest, &mebibytes)
	}
	s.err = errors.Join(s.err, err)
	return mebibytes / 1024
}
