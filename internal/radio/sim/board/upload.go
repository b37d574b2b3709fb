package board

import (
	"bytes"
	"crypto/sha256"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
)

// upload is an image of which only Data has come so far.
type upload struct {
	Image  int    `json:"image"`
	Length int    `json:"length"`
	SHA    []byte `json:"sha"`
	Data   []byte `json:"data"`
}

// takeChunk follows Zephyr's rules. A first chunk with the SHA of the unfinished upload resumes that, and a chunk at
// any offset but the next is dropped. Either way, the answer says which offset is next.
func (b *Board) takeChunk(chunk smp.Chunk) any {
	u := b.Memory.Upload
	resumes := u != nil && len(chunk.SHA) > 0 && bytes.Equal(chunk.SHA, u.SHA)
	if chunk.Offset == 0 && !resumes {
		if code := b.objectionTo(chunk); code != 0 {
			return refusal(code)
		}
		u = &upload{Image: chunk.Image, Length: chunk.Length, SHA: chunk.SHA}
		b.Memory.Upload, b.Memory.Images[u.Image].Spare = u, nil
	}
	switch {
	case u == nil:
		return smp.Receipt{Offset: new(0)}
	case chunk.Offset != len(u.Data):
		return smp.Receipt{Offset: new(len(u.Data))}
	case len(u.Data)+len(chunk.Data) > u.Length:
		b.Memory.Upload = nil
		return refusal(smp.CodeOverrun)
	}
	u.Data = append(u.Data, chunk.Data...)
	receipt := smp.Receipt{Offset: new(len(u.Data))}
	if len(u.Data) < u.Length {
		return receipt
	}

	b.Memory.Upload = nil
	if image, err := mcuboot.Parse(u.Data); err == nil {
		b.Memory.Images[u.Image].Spare = &stored{image.Version.String(), image.Hash}
	}
	if sum := sha256.Sum256(u.Data); !b.spec.Minimal {
		receipt.Match = new(bytes.Equal(sum[:], u.SHA))
	}
	return receipt
}

// objectionTo returns the code with which a first chunk is refused, or 0.
func (b *Board) objectionTo(first smp.Chunk) (code int) {
	images := b.Memory.Images
	switch {
	case len(first.Data) < mcuboot.HeaderSize:
		return smp.CodeShortHeader
	case !mcuboot.HasMagic(first.Data):
		return smp.CodeWrongMagic
	case first.Image < 0 || first.Image >= len(images) || images[first.Image].IsPending || images[first.Image].IsOnTest:
		return smp.CodeNoFreeSlot
	case first.Length > b.spec.SlotSize:
		return smp.CodeTooLarge
	}
	return 0
}
