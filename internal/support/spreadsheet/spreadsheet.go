// Package spreadsheet makes text safe to put in a CSV file.
package spreadsheet

import "strings"

// AsText keeps a spreadsheet from running a cell as a formula, by putting an apostrophe before one that it would run.
// Where the locale splits cells at semicolons, what follows a semicolon begins a cell too.
func AsText(cell string) string {
	parts := strings.Split(cell, ";")
	for i, part := range parts {
		if strings.IndexAny(strings.TrimLeft(part, " \t\r\n\""), "=+-@＝＋－＠") == 0 {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}
