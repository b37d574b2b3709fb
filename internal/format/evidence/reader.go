package evidence

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"unicode/utf8"

	"github.com/valyala/fastjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Report describes a valid file.
type Report struct {
	CaptureID   string         `json:"capture_id"`
	Status      string         `json:"status"`
	EventCount  int            `json:"event_count"`
	EventCounts map[string]int `json:"event_counts"`
}

// event is one line that has passed the rules. It is good only until the next is read.
type event struct {
	kind string
	at   time.Time
	root *fastjson.Value
	data *fastjson.Value
}

// Validate checks the file at path against every rule of the format, in constant memory.
func Validate(ctx context.Context, folder files.Folder, path string) (Report, error) {
	return readFile(ctx, folder, path, func(event) error { return nil })
}

func readFile(ctx context.Context, folder files.Folder, path string, visit func(event) error) (Report, error) {
	file, err := folder.Open(path)
	if err != nil {
		return Report{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return Report{}, locate(path, 0, tooLarge())
	}
	return read(ctx, path, file, visit)
}

func tooLarge() error {
	return broken("size", "the file is larger than %d GiB", MaxFileBytes>>30).WithHint("Capture for a shorter time.")
}

const readSize = 64 << 10

// read passes each event to visit. An error, its own or visit's, names the line.
func read(ctx context.Context, path string, file io.Reader, visit func(event) error) (Report, error) {
	// This drops a byte order mark, and decodes the UTF-16 that PowerShell's > writes.
	lines := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(file, readSize), unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, readSize), MaxLineBytes)
	rules := newRules()
	var parser fastjson.Parser
	number, size := 0, int64(0)
	for lines.Scan() {
		number++
		if size += int64(len(lines.Bytes())) + 1; size > MaxFileBytes {
			return Report{}, locate(path, number, tooLarge())
		}
		if number%4096 == 0 && ctx.Err() != nil {
			return Report{}, ctx.Err()
		}
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		e, err := parseLine(&parser, line, rules)
		if err == nil {
			err = visit(e)
		}
		if err != nil {
			return Report{}, locate(path, number, err)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return Report{}, locate(path, number+1, broken("size", "the line is longer than %d MiB", MaxLineBytes>>20))
	} else if lines.Err() != nil {
		return Report{}, files.Error(path, lines.Err())
	}
	if err := rules.finish(); err != nil {
		return Report{}, locate(path, number, err)
	}
	return rules.report, nil
}

func parseLine(parser *fastjson.Parser, line []byte, rules *rules) (event, error) {
	if !utf8.Valid(line) {
		return event{}, broken("encoding", "the line is not UTF-8 text")
	}
	// The parser bounds nesting, but lets some malformed JSON by.
	root, err := parser.ParseBytes(line)
	if err == nil {
		err = fastjson.ValidateBytes(line)
	}
	switch {
	case err != nil && rules.report.EventCount > 0 && line[0] == '{' && line[len(line)-1] != '}':
		return event{}, broken("json", "the line stops in the middle: the file is cut short").WithHint(hintCutShort)
	case err != nil || root.Type() != fastjson.TypeObject:
		return event{}, broken("json", "the line is not one JSON object")
	}
	return rules.check(root)
}

const hintCutShort = "Copy the file again, or make a new capture."

// broken is the violation of a rule that docs/evidence.md lists under that name.
func broken(rule, format string, args ...any) *ble.Error {
	return ble.Errorf(ble.ConfigError, format, args...).With("rule", rule).
		WithHint("Check that this is a capture, with one event a line, and that it has not been edited or reformatted.")
}

// locate says where an error is. A line of 0 is the whole file.
func locate(path string, line int, err error) error {
	located := ble.AsError(err).With("path", path)
	place := path
	if line > 0 {
		place, located = fmt.Sprintf("%s, line %d", path, line), located.With("line", line)
	}
	located.Message = place + ": " + located.Message
	if rule, ok := located.Details["rule"]; ok {
		located.Message += fmt.Sprintf(" (rule %s)", rule)
	}
	return located
}

// validateDraft reads a file that has just been written, from its start.
func validateDraft(path string, file *os.File) (Report, error) {
	return read(context.Background(), path, io.NewSectionReader(file, 0, MaxFileBytes+1), func(event) error { return nil })
}
