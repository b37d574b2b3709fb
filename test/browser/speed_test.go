package browser

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// fillLog adds entries to the audit log, spread evenly over some days that end with yesterday. Half are one agent's, on
// one device. The rest are shared among 19 other agents and 199 other devices. One in 50 is a refusal, and none failed.
func fillLog(t testing.TB, dataDir string, entries, days int) {
	db := must(sql.Open("sqlite", "file:"+filepath.Join(dataDir, "gattkeeper.db")+"?_pragma=busy_timeout(5000)"))
	defer db.Close()
	year, month, day := time.Now().Date()
	first, end := time.Date(
		year,
		month,
		day-days,
		0,
		0,
		0,
		0,
		time.Local,
	), time.Date(
		year,
		month,
		day,
		0,
		0,
		0,
		0,
		time.Local,
	)
	_, err := db.ExecContext(t.Context(), `
		WITH RECURSIVE numbers (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < $1)
		INSERT INTO audit (tenant, at, actor, operation, device_id, detail, reason, outcome)
		SELECT $2, $3 + n * $4, printf('Agent %d', n % 2 * (1 + n % 19)), 'read',
		  printf('C0:00:00:00:01:%02X', n % 2 * (1 + n % 199)), '2a19', 'Checking the battery',
		  IIF(n % 50 = 7, 'guard_denied', 'ok')
		FROM numbers`, entries, hub.DefaultTenant, first.UnixMilli(), end.Sub(first).Milliseconds()/int64(entries))
	require.NoError(t, err)
}

// BenchmarkScreens times the console with 200 motors and a million entries in the audit log. It reports the median and
// the longest time from a change of address, or a key, until the result has been painted.
func BenchmarkScreens(b *testing.B) {
	s := startServer(b, testenv.Gattkeeper(b), "--calls-per-second", "1000")
	db := store.New(s.home)
	for i := range 200 {
		require.NoError(
			b,
			db.Remember(b.Context(), hub.DefaultTenant, fmt.Sprintf("C0:00:00:00:01:%02X", i), "ST462A", ""),
		)
	}
	require.NoError(b, db.Close())
	fillLog(b, s.home, 1_000_000, 30)
	page := launch(b, "")
	page.resize(1440, 900, "light")
	s.signIn(page)

	b.Run("the first load", func(b *testing.B) {
		timeEach(b, func() string {
			page.open("about:blank")
			page.open(s.origin + "/bridge")
			return page.text(untilPainted(`document.querySelector("article")`, "0"))
		})
	})

	const (
		cards   = `document.querySelectorAll("article").length`
		logged  = `document.querySelector(".log")`
		search  = `Object.assign(document.querySelector("input"), {value: %q}).dispatchEvent(new Event("input"))`
		busiest = "&device=C0:00:00:00:01:00"
	)
	open := func(address string) string { return fmt.Sprintf("location.hash = %q", address) }
	for _, each := range []struct{ name, from, act, shown string }{
		{"devices", open("agents"), open("devices"), cards + " > 0"},
		{"find a device", fmt.Sprintf(search, ""), fmt.Sprintf(search, ":01:7"), cards + " === 16"},
		{"a device", open("agents"), open("device/C0:00:00:00:01:07"), `document.querySelector("[name=nickname]")`},
		{"agents", open("activity"), open("agents"), `document.querySelector(".confirm")`},
		{"activity", open("agents"), open("activity"), logged},
		{"an agent", open("agents"), open("activity?agent=Agent 7"), logged},
		{"a day", open("agents"), open("activity?day=yesterday"), logged},
		{"refusals", open("agents"), open("activity?outcome=refused"), logged},
		{"failures, of which there are none", open("agents"), open("activity?outcome=failed"), logged},
		{"the busiest device, and an agent that never used it", open("agents"), open("activity?agent=Agent 7" + busiest), logged},
		{"the busiest agent's refusals, of which there are none", open("agents"), open("activity?agent=Agent 0&outcome=refused"), logged},
		{"all four filters", open("agents"), open("activity?agent=Agent 0&outcome=failed&day=yesterday" + busiest), logged},
	} {
		b.Run(each.name, func(b *testing.B) {
			timeEach(b, func() string {
				page.text(each.from)
				time.Sleep(400 * time.Millisecond)
				return page.text(untilPainted(each.shown, "[performance.now(), "+each.act+"][0]"))
			})
		})
	}
}

// untilPainted is an expression for the milliseconds from the time that begin gives until a condition is on the screen.
func untilPainted(condition, begin string) string {
	return `(async (began) => {
		do await new Promise(requestAnimationFrame); while (!(` + condition + `));
		await new Promise((painted) => setTimeout(painted));
		return performance.now() - began;
	})(` + begin + `)`
}

func timeEach(b *testing.B, milliseconds func() string) {
	var times []float64
	for b.Loop() {
		times = append(times, must(strconv.ParseFloat(milliseconds(), 64)))
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(times[len(times)-1], "longest-ms")
}
