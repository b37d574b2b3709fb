package evidence

import (
	"encoding/binary"
	"slices"
	"time"
)

// Notifications holds a capture's notifications in file order. A capture may have millions, so they are packed: each
// takes about nine bytes besides its value.
type Notifications struct {
	// Sources lists the characteristics that notified, in the order in which they first did.
	Sources []Key

	sourceOf map[Key]int
	// counts has the number of notifications from each of Sources.
	counts []int
	length int
	blocks []block
	// earliest and latest are in microseconds since 1970.
	earliest, latest int64
}

// blockLength is the number of notifications in a full block. One growing list would be copied again and again, and
// the old copies would double the peak memory.
const blockLength = 8192

// block holds consecutive notifications.
type block struct {
	// start is the time of the first one, in microseconds since 1970.
	start int64
	// records has three things for each notification: its index in Sources as a varint, its microseconds since start
	// as a varint, and its value.
	records []byte
	// ends has the offset in records at which each notification ends. MaxFileBytes keeps it within 32 bits.
	ends []uint32
}

// Len is the number of notifications.
func (n *Notifications) Len() int { return n.length }

// Source is the index in Sources of the characteristic that sent notification i.
func (n *Notifications) Source(i int) int {
	source, _, _ := n.unpack(i)
	return source
}

// Time is when notification i arrived.
func (n *Notifications) Time(i int) time.Time {
	_, unixMicro, _ := n.unpack(i)
	return time.UnixMicro(unixMicro)
}

// Value is the bytes of notification i. They must not be modified, and are valid until the next Add.
func (n *Notifications) Value(i int) []byte {
	_, _, value := n.unpack(i)
	return value
}

// span returns the times of the earliest and the latest notification. Both are zero if there is none.
func (n *Notifications) span() (earliest, latest time.Time) {
	if n.length == 0 {
		return earliest, latest
	}
	return time.UnixMicro(n.earliest), time.UnixMicro(n.latest)
}

// IndexesByKey lists the indexes of each characteristic's notifications, in file order.
func (n *Notifications) IndexesByKey() map[Key][]int32 {
	bySource := make([][]int32, len(n.Sources))
	for source, count := range n.counts {
		bySource[source] = make([]int32, 0, count)
	}
	for i := range n.length {
		source := n.Source(i)
		bySource[source] = append(bySource[source], int32(i))
	}
	byKey := map[Key][]int32{}
	for source, key := range n.Sources {
		byKey[key] = bySource[source]
	}
	return byKey
}

// Add appends a notification, with a copy of its value.
func (n *Notifications) Add(key Key, at time.Time, value []byte) {
	if n.length%blockLength == 0 {
		n.startBlock(at)
	}
	if n.length == 0 {
		n.earliest, n.latest = at.UnixMicro(), at.UnixMicro()
	}
	n.earliest, n.latest = min(n.earliest, at.UnixMicro()), max(n.latest, at.UnixMicro())
	source := n.sourceIndex(key)
	b := &n.blocks[len(n.blocks)-1]
	b.records = binary.AppendUvarint(b.records, uint64(source))
	b.records = binary.AppendVarint(b.records, at.UnixMicro()-b.start)
	b.records = append(b.records, value...)
	b.ends = append(b.ends, uint32(len(b.records)))
	n.counts[source]++
	n.length++
}

func (n *Notifications) unpack(i int) (source int, unixMicro int64, value []byte) {
	b, inBlock := &n.blocks[i/blockLength], i%blockLength
	record := b.records[:b.ends[inBlock]]
	if inBlock > 0 {
		record = record[b.ends[inBlock-1]:]
	}
	sourceIndex, sourceSize := binary.Uvarint(record)
	sinceStart, timeSize := binary.Varint(record[sourceSize:])
	return int(sourceIndex), b.start + sinceStart, slices.Clip(record[sourceSize+timeSize:])
}

// startBlock appends an empty block. The full block before it keeps copies of exactly the size that it needs, and
// the new block reuses its buffers, so that loading leaves no garbage.
func (n *Notifications) startBlock(at time.Time) {
	next := block{start: at.UnixMicro()}
	if len(n.blocks) > 0 {
		full := &n.blocks[len(n.blocks)-1]
		next.records, next.ends = full.records[:0], full.ends[:0]
		full.records, full.ends = slices.Clone(full.records), slices.Clone(full.ends)
	}
	n.blocks = append(n.blocks, next)
}

// sourceIndex returns the index of key in Sources, and adds it if it is new.
func (n *Notifications) sourceIndex(key Key) int {
	if source, known := n.sourceOf[key]; known {
		return source
	}
	if n.sourceOf == nil {
		n.sourceOf = map[Key]int{}
	}
	n.sourceOf[key] = len(n.Sources)
	n.Sources = append(n.Sources, key)
	n.counts = append(n.counts, 0)
	return n.sourceOf[key]
}
