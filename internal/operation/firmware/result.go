package firmware

import (
	"encoding/hex"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// Status says how far an operation has got.
type Status string

// The statuses. Each but Running is final.
const (
	Running        Status = "running"
	Listed         Status = "listed"
	Uploaded       Status = "uploaded"
	Pending        Status = "pending"
	Restarted      Status = "restarted"
	OnTest         Status = "on_test"
	Confirmed      Status = "confirmed"
	NothingOnTest  Status = "nothing_on_test"
	AlreadyRunning Status = "already_running"
)

// Result is the result of every operation. While a job is running, it has only Status, Job, Progress and Next.
type Result struct {
	results.Outcome
	Status Status          `json:"status"`
	Device *results.Device `json:"device,omitempty"`
	// Images is what the device listed last.
	Images []Image `json:"images,omitzero"`
	// Upload is nil if nothing was uploaded.
	Upload *Transfer `json:"upload,omitempty"`
	// LostLinks counts the links that were lost, or given up for silence. A restart is not among them.
	LostLinks int      `json:"lost_links,omitempty"`
	Notes     []string `json:"notes,omitempty"`

	Job      string `json:"job,omitempty"`
	Progress string `json:"progress,omitempty"`
	Next     string `json:"next,omitempty"`
}

// Image is an image in one of a device's slots. smp.Slot explains the fields.
type Image struct {
	Image     int    `json:"image"`
	Slot      int    `json:"slot"`
	Version   string `json:"version"`
	Hash      string `json:"hash"`
	Active    bool   `json:"active"`
	Pending   bool   `json:"pending"`
	Confirmed bool   `json:"confirmed"`
	Permanent bool   `json:"permanent"`
	Bootable  bool   `json:"bootable"`
}

func newImage(s smp.Slot) Image {
	return Image{
		Image: s.Image, Slot: s.Slot, Version: ble.StorableText(s.Version), Hash: hex.EncodeToString(s.Hash),
		Active: s.Active, Pending: s.Pending, Confirmed: s.Confirmed, Permanent: s.Permanent, Bootable: s.Bootable,
	}
}

// Transfer measures the uploads of one operation.
type Transfer struct {
	// Bytes is the size of the images. SentBytes is less if the device had part of them already, and more if any had to
	// be sent again.
	Bytes     int `json:"bytes"`
	SentBytes int `json:"sent_bytes"`
	// Seconds includes erasing the slot, and connecting again. BytesPerSecond is SentBytes in that time.
	Seconds        float64 `json:"seconds"`
	BytesPerSecond int     `json:"bytes_per_second"`
	// RequestBytes and RequestsAtOnce are the size of a request, and how many went unanswered at a time, at the end.
	RequestBytes   int `json:"request_bytes"`
	RequestsAtOnce int `json:"requests_at_once"`
}
