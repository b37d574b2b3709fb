package decode

import (
	"cmp"
	"time"
)

var (
	timeZone  = s8.step(15, 1).in("min").within(-720, 840).unless(0x80, notAvailable)
	dstOffset = u8.step(15, 1).in("min").within(0, 120).unless(0xff, notAvailable)

	daysOfWeek    = []string{notAvailable, "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	adjustReasons = []string{"manual", "external_reference", "time_zone_change", "dst_change"}
	timeSources   = []string{notAvailable, "ntp", "gps", "radio", "manual", "atomic_clock", "cellular_network"}
)

// readDateTime adds the date and the time as separate fields, because a device may know only the time. Both are from
// the device's own clock, which has no time zone.
func readDateTime(r *reader) {
	date := r.raw("date", 4)
	year, month, day := int(date&0xffff), int(date>>16&0xff), int(date>>24)
	// A part that is 0 is unknown. It is checked as the year 2000 (a leap year) or January (31 days), so that it makes
	// no day invalid.
	midnight := time.Date(cmp.Or(year, 2000), time.Month(cmp.Or(month, 1)), cmp.Or(day, 1), 0, 0, 0, 0, time.UTC)
	switch {
	case midnight.Year() < 1582 || year > 9999 || month > 12 || midnight.Day() != cmp.Or(day, 1):
		r.failf("%04d-%02d-%02d is not an allowed date", year, month, day)
	case year == 0 || month == 0 || day == 0:
		r.addMissing("date", notAvailable, "")
	default:
		r.add("date", midnight.Format(time.DateOnly), "")
	}

	clock := r.raw("time", 3)
	hour, minute, second := int(clock&0xff), int(clock>>8&0xff), int(clock>>16)
	switch {
	case hour > 23 || minute > 59 || second > 59:
		r.failf("%02d:%02d:%02d is not a time of day", hour, minute, second)
	case date == 0 && clock == 0: // a clock that was never set, rather than midnight
		r.addMissing("time", notAvailable, "")
	default:
		r.add("time", time.Date(0, 1, 1, hour, minute, second, 0, time.UTC).Format(time.TimeOnly), "")
	}
}

func readDayOfWeek(r *reader) { r.choice("day_of_week", daysOfWeek) }

func readDayDateTime(r *reader) {
	readDateTime(r)
	readDayOfWeek(r)
}

func readExactTime(r *reader) {
	readDayDateTime(r)
	r.number("fraction", u8.per(256).in("s"))
}

func readCurrentTime(r *reader) {
	readExactTime(r)
	r.bitSet("adjust_reason", 1, adjustReasons)
}

func readLocalTime(r *reader) {
	r.number("time_zone", timeZone)
	r.number("dst_offset", dstOffset)
}

func readReferenceTime(r *reader) {
	r.choice("source", timeSources)
	r.number("accuracy", u8.per(8).in("s").unless(0xfe, aboveRange).unless(0xff, notAvailable))
	r.number("days_since_update", u8.in("d").unless(0xff, aboveRange))
	r.number("hours_since_update", u8.in("h").within(0, 23).unless(0xff, aboveRange))
}
