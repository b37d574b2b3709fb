package smp

// Nothing is the body of a request or an answer that has no fields.
type Nothing struct{}

// Buffers answers ReadBuffers. Each request and each answer takes one buffer, and must fit in it with its header.
type Buffers struct {
	Size  int `cbor:"buf_size"`
	Count int `cbor:"buf_count"`
}

// Bootloader answers ReadBootloader.
type Bootloader struct {
	Name string `cbor:"bootloader"`
}

// State answers ReadState and WriteState. It lists the slots that hold an image.
type State struct {
	Slots []Slot `cbor:"images"`
}

// Slot is a part of a device's flash that holds an image. A device may leave out any flag that is false.
type Slot struct {
	// Image numbers the programs that are updated apart from each other, such as those of two cores. Each has two slots.
	Image   int    `cbor:"image,omitempty"`
	Slot    int    `cbor:"slot"`
	Version string `cbor:"version"`
	Hash    []byte `cbor:"hash"`
	// Active says that it is running, and Pending that it will run after the next restart.
	Active  bool `cbor:"active,omitempty"`
	Pending bool `cbor:"pending,omitempty"`
	// Confirmed marks the image that the device keeps, or goes back to. Permanent says that a pending image will be
	// kept without being confirmed.
	Confirmed bool `cbor:"confirmed,omitempty"`
	Permanent bool `cbor:"permanent,omitempty"`
	Bootable  bool `cbor:"bootable,omitempty"`
}

// Mark is the request of WriteState. Without Confirm, it has the image with Hash run once, after the next restart.
// With Confirm it has that image kept, or the running one if there is no Hash.
type Mark struct {
	Hash    []byte `cbor:"hash,omitempty"`
	Confirm bool   `cbor:"confirm"`
}

// Chunk is the request of Upload. Only the chunk at offset 0 has Image, Length and SHA.
type Chunk struct {
	Image  int `cbor:"image,omitempty"`
	Length int `cbor:"len,omitempty"`
	// SHA is the SHA-256 of all the bytes to be sent. By it a device knows an upload that was cut short.
	SHA    []byte `cbor:"sha,omitempty"`
	Offset int    `cbor:"off"`
	Data   []byte `cbor:"data"`
}

// Receipt answers Upload.
type Receipt struct {
	// Offset is the first byte that the device still lacks. It drops a chunk that begins anywhere else.
	Offset *int `cbor:"off"`
	// Match is set at the end, by a device that has checked its flash against the upload's SHA.
	Match *bool `cbor:"match,omitempty"`
}

// Layout answers ReadSlots.
type Layout struct {
	Images []ImageLayout `cbor:"images"`
}

// ImageLayout has the slots of one image.
type ImageLayout struct {
	Image int          `cbor:"image"`
	Slots []SlotLayout `cbor:"slots"`
	// MaxSize allows for the room that the bootloader needs in a slot. It is 0 if the device does not say.
	MaxSize int `cbor:"max_image_size,omitempty"`
}

// SlotLayout is one slot, with or without an image in it.
type SlotLayout struct {
	Slot int `cbor:"slot"`
	Size int `cbor:"size"`
	// UploadAs is the number to give in Chunk.Image to reach this slot.
	UploadAs *int `cbor:"upload_image_id,omitempty"`
}
