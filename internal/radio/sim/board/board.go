package board

import (
	"bytes"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

// Board is one device. It is not safe for concurrent use.
type Board struct {
	spec   *Firmware
	Memory Memory
	// These belong to the current link. unanswered counts the requests that hold a buffer.
	writes       program.Assembler
	unanswered   int
	isRestarting bool
}

// Memory is all that a board remembers when its link ends.
type Memory struct {
	Images []slots `json:"simulated_images"`
	// Upload is nil unless one has begun and not ended.
	Upload *upload `json:"upload"`
}

// slots is the two slots of one image. Spare is nil if it holds no whole image.
type slots struct {
	Running stored  `json:"running"`
	Spare   *stored `json:"spare"`
	// IsPending says that the spare image runs after the next restart, and IsPermanent that it is then kept.
	IsPending   bool `json:"pending"`
	IsPermanent bool `json:"permanent"`
	// IsOnTest says that the spare image comes back at the next restart, since the running one is not confirmed.
	IsOnTest bool `json:"on_test"`
}

type stored struct {
	Version string `json:"version"`
	Hash    []byte `json:"hash"`
}

// New returns a board that runs the spec's version.
func New(spec *Firmware) *Board {
	b := &Board{spec: spec}
	for number := range spec.Images {
		image, _ := mcuboot.Parse(mcuboot.Sample(spec.Version, number)) // a sample is always whole
		b.Memory.Images = append(b.Memory.Images, slots{Running: stored{spec.Version.String(), image.Hash}})
	}
	return b
}

// Version is that of the running application.
func (b *Board) Version() string { return b.Memory.Images[0].Running.Version }

// IsRestarting is true from a reset until the link has ended. The board takes no requests meanwhile.
func (b *Board) IsRestarting() bool { return b.isRestarting }

// Receive takes one write. It returns the answer if that completes a request, which then holds a buffer until Answered
// is called. Like a real device, it drops a request that has no buffer or does not fit one.
func (b *Board) Receive(write []byte) (answer []byte) {
	request := write
	if b.spec.joinsWrites() {
		b.writes.Add(write)
		request = b.writes.Next(smp.Framing)
	}
	hasBuffer := b.unanswered < b.spec.BufferCount-1 && len(request) <= b.spec.BufferSize
	if len(request) < smp.HeaderSize || !hasBuffer || b.isRestarting {
		return nil
	}
	b.unanswered++
	packet, isWhole := smp.Parse(request)
	packet.IsAnswer = true
	if !isWhole {
		return smp.Encode(packet.Header, smp.Refusal{Code: smp.CodeCorrupt})
	}
	return smp.Encode(packet.Header, b.carryOut(packet))
}

// Answered frees the buffer of a request.
func (b *Board) Answered() { b.unanswered-- }

// Unsubscribed drops a request of which only a part has come, as Zephyr does.
func (b *Board) Unsubscribed() { b.writes = program.Assembler{} }

// LinkEnded frees every buffer.
func (b *Board) LinkEnded() { *b = Board{spec: b.spec, Memory: b.Memory} }

// carryOut returns the body of the answer to a request.
func (b *Board) carryOut(request smp.Packet) any {
	var chunk smp.Chunk
	var mark smp.Mark
	switch command := request.Command; {
	case command == smp.Upload && request.Decode(&chunk) == nil:
		return b.takeChunk(chunk)
	case command == smp.WriteState && request.Decode(&mark) == nil:
		return b.mark(mark)
	case command == smp.Upload, command == smp.WriteState:
		return smp.Refusal{Code: smp.CodeInvalid}
	case command == smp.ReadState:
		return b.state()
	case command == smp.Reset:
		b.restart()
		return smp.Nothing{}
	case command == smp.ReadBootloader:
		return smp.Bootloader{Name: mcuboot.SimulatedBootloader}
	case command == smp.ReadBuffers && !b.spec.Minimal:
		return smp.Buffers{Size: b.spec.BufferSize, Count: b.spec.BufferCount}
	case command == smp.ReadSlots && !b.spec.Minimal:
		return b.layout()
	}
	return smp.Refusal{Code: smp.CodeUnsupported}
}

func refusal(code int) smp.Refusal {
	return smp.Refusal{OfGroup: &smp.GroupError{Group: smp.ImageGroup, Code: code}}
}

func (b *Board) state() (state smp.State) {
	for number, s := range b.Memory.Images {
		state.Slots = append(state.Slots, smp.Slot{
			Image: number, Slot: 0, Version: s.Running.Version, Hash: s.Running.Hash, Bootable: true,
			Active: true, Confirmed: !s.IsOnTest,
		})
		if s.Spare != nil {
			state.Slots = append(state.Slots, smp.Slot{
				Image: number, Slot: 1, Version: s.Spare.Version, Hash: s.Spare.Hash, Bootable: true,
				Pending: s.IsPending, Permanent: s.IsPermanent, Confirmed: s.IsOnTest,
			})
		}
	}
	return state
}

func (b *Board) layout() (layout smp.Layout) {
	size := b.spec.SlotSize
	for number := range b.Memory.Images {
		both := []smp.SlotLayout{{Slot: 0, Size: size}, {Slot: 1, Size: size, UploadAs: &number}}
		layout.Images = append(layout.Images, smp.ImageLayout{Image: number, Slots: both})
	}
	return layout
}

func (b *Board) mark(mark smp.Mark) any {
	for number := range b.Memory.Images {
		s := &b.Memory.Images[number]
		isRunning := bytes.Equal(mark.Hash, s.Running.Hash) || len(mark.Hash) == 0
		isSpare := s.Spare != nil && bytes.Equal(mark.Hash, s.Spare.Hash)
		switch {
		case isRunning && !mark.Confirm:
			return refusal(smp.CodeTestOfRunning)
		case isRunning && s.IsPending, isSpare && s.IsOnTest:
			return refusal(smp.CodeAlreadyPending)
		case isRunning:
			s.IsOnTest = false
			return b.state()
		case isSpare:
			s.IsPending, s.IsPermanent = true, mark.Confirm
			return b.state()
		}
	}
	return refusal(smp.CodeHashNotFound)
}

// restart does what MCUboot does when it swaps images.
func (b *Board) restart() {
	b.isRestarting = true
	b.Memory.Upload = nil
	for number, s := range b.Memory.Images {
		isItsVersion := func(v mcuboot.Version) bool { return v.String() == s.Spare.Version }
		switch {
		case s.IsPending && slices.ContainsFunc(b.spec.Rejects, isItsVersion):
			b.Memory.Images[number] = slots{Running: s.Running}
		case s.IsPending || s.IsOnTest:
			b.Memory.Images[number] = slots{
				Running:  *s.Spare,
				Spare:    &s.Running,
				IsOnTest: s.IsPending && !s.IsPermanent,
			}
		}
	}
}

// IsSound reports whether a memory that was read from a file is one that the board could have.
func (b *Board) IsSound(m Memory) bool {
	lacksSpare := func(s slots) bool { return s.Spare == nil && (s.IsPending || s.IsOnTest) }
	return len(m.Images) == b.spec.Images && !slices.ContainsFunc(m.Images, lacksSpare) &&
		(m.Upload == nil || m.Upload.Image >= 0 && m.Upload.Image < len(m.Images))
}
