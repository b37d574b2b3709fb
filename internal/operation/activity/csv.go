package activity

import (
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// WriteCSV writes every entry that passes the filter, newest first.
func (r *Reader) WriteCSV(ctx context.Context, w io.Writer) error {
	const pageSize = 2000
	// Without this mark, Excel reads the file in the system's own encoding.
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	table := csv.NewWriter(w)
	rows := [][]string{{
		"id", "time", "actor", "device", "device_name", "operation", "action", "outcome", "problem", "reason",
	}}
	for before := new(int64); before != nil; rows = nil {
		page, err := r.page(ctx, *before, pageSize)
		if err != nil {
			return err
		}
		for _, e := range page.Entries {
			texts := []string{e.Actor, e.Device, e.DeviceName, e.Operation, e.Action, e.Outcome, e.Problem, e.Reason}
			rows = append(rows, append([]string{strconv.FormatInt(e.ID, 10), e.Time}, lists.Map(texts, asText)...))
		}
		if err := cmp.Or(table.WriteAll(rows), ctx.Err()); err != nil {
			return err
		}
		before = page.NextBefore
	}
	return nil
}

// asText keeps a spreadsheet from running a cell as a formula, by putting an apostrophe before one that it would run.
// Where the locale splits cells at semicolons, what follows a semicolon begins a cell too.
func asText(cell string) string {
	parts := strings.Split(cell, ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, " \t\r\n\""), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
