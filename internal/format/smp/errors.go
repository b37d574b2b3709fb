package smp

import (
	"errors"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Refusal is the body of an answer that is an error. It has either a general Code, or an error of a group.
type Refusal struct {
	Code    int         `cbor:"rc,omitempty"`
	OfGroup *GroupError `cbor:"err,omitempty"`
	// Reason is the device's own words, if it was built to send them.
	Reason string `cbor:"rsn,omitempty"`
}

// GroupError is an error whose code has a meaning only within its group.
type GroupError struct {
	Group Group `cbor:"group"`
	Code  int   `cbor:"rc"`
}

// Causes that callers tell apart with errors.Is.
var (
	// ErrRefused is the cause when the device has answered with an error.
	ErrRefused = errors.New("refused")
	// ErrUnsupported is the kind of ErrRefused in which the device was built without the command.
	ErrUnsupported = fmt.Errorf("%w: not supported", ErrRefused)
)

// The codes that other packages use. The first three are general, and the rest are the image group's.
const (
	CodeInvalid     = 3
	CodeUnsupported = 8
	CodeCorrupt     = 9

	CodeHashNotFound   = 8
	CodeNoFreeSlot     = 9
	CodeShortHeader    = 22
	CodeWrongMagic     = 23
	CodeAlreadyPending = 28
	CodeTooLarge       = 30
	CodeOverrun        = 31
	CodeTestOfRunning  = 33
)

// meaning is a code's name in Zephyr's headers, what it means, and the next step.
type meaning struct{ name, words, hint string }

const (
	readItsLog     = "Read the device's own log, which says more."
	restartIt      = "Restart the device with `gattkeeper firmware reset`, and try again."
	checkItsFlash  = "Check the device's partitions and flash driver, and read its log."
	uploadAgain    = "Upload the image again."
	useSignedImage = "Use the build's zephyr.signed.bin or dfu_application.zip."
	freeTheSlot    = "Run `gattkeeper firmware list`. Confirm the running image if it is on test, or else reset the device."
	reportIt       = "Record the traffic with --record, and report it."
)

// generalErrors is Zephyr's enum mcumgr_err_t. A device that predates version 2 of the protocol has only these.
var generalErrors = map[int]meaning{
	1: {"EUNKNOWN", "it failed for a reason that it does not give", readItsLog},
	2: {"ENOMEM", "it has no memory, or no free slot", freeTheSlot},
	3: {
		"EINVAL", "it finds the request wrong",
		"Check that the image was built for this board and fits its slot, and read the device's log.",
	},
	4: {"ETIMEOUT", "it ran out of time", restartIt},
	5: {"ENOENT", "it has no such image, or no free slot", freeTheSlot},
	6: {"EBADSTATE", "its state does not allow this", freeTheSlot},
	7: {"EMSGSIZE", "the packet does not fit its buffer", "Raise CONFIG_MCUMGR_TRANSPORT_NETBUF_SIZE in its firmware."},
	8: {
		"ENOTSUP", "it was built without this command",
		"Build it with CONFIG_MCUMGR_GRP_IMG and CONFIG_MCUMGR_GRP_OS, or use the maker's own tool.",
	},
	9: {
		"ECORRUPT", "the packet reached it damaged or in pieces",
		"Try again; if it lasts, build it with CONFIG_MCUMGR_TRANSPORT_BT_REASSEMBLY.",
	},
	10: {"EBUSY", "it is busy", "Wait until it is idle, and try again."},
	11: {"EACCESSDENIED", "its application denies access", "Unlock updates as its maker says, or pair with it first."},
	12: {"UNSUPPORTED_TOO_OLD", "it needs a newer version of the protocol", "Use the maker's own tool."},
	13: {"UNSUPPORTED_TOO_NEW", "it needs an older version of the protocol", "Use the maker's own tool."},
}

// imageErrors is Zephyr's enum img_mgmt_err_code_t.
var imageErrors = map[int]meaning{
	1:  {"UNKNOWN", "it failed for a reason that it does not give", readItsLog},
	2:  {"FLASH_CONFIG_QUERY_FAIL", "it cannot learn the layout of its flash", checkItsFlash},
	3:  {"NO_IMAGE", "the slot holds no image", uploadAgain},
	4:  {"NO_TLVS", "the image in the slot has no trailing records", uploadAgain},
	5:  {"INVALID_TLV", "the image in the slot has a wrong record", uploadAgain},
	6:  {"TLV_MULTIPLE_HASHES_FOUND", "the image in the slot has several hashes", useSignedImage},
	7:  {"TLV_INVALID_SIZE", "a record of the image in the slot has a wrong size", uploadAgain},
	8:  {"HASH_NOT_FOUND", "no slot holds an image with that hash", uploadAgain},
	9:  {"NO_FREE_SLOT", "its spare slot holds an image that is pending, or that it would go back to", freeTheSlot},
	10: {"FLASH_OPEN_FAILED", "it cannot open the slot", checkItsFlash},
	11: {"FLASH_READ_FAILED", "it cannot read its flash", checkItsFlash},
	12: {
		"FLASH_WRITE_FAILED",
		"it cannot write its flash",
		"Check that the image fits the slot, and read the device's log.",
	},
	13: {"FLASH_ERASE_FAILED", "it cannot erase its flash", checkItsFlash},
	14: {"INVALID_SLOT", "it has no such slot", "Check that the package was built for this board."},
	15: {"NO_FREE_MEMORY", "it has run out of memory", restartIt},
	16: {"FLASH_CONTEXT_ALREADY_SET", "another upload is writing its flash", restartIt},
	17: {"FLASH_CONTEXT_NOT_SET", "it has lost its place in the upload", uploadAgain},
	18: {"FLASH_AREA_DEVICE_NULL", "the slot has no flash driver", checkItsFlash},
	19: {"INVALID_PAGE_OFFSET", "the slot does not begin on a page of its flash", checkItsFlash},
	20: {"INVALID_OFFSET", "it finds no offset in the request", reportIt},
	21: {"INVALID_LENGTH", "it finds no length in the request", reportIt},
	22: {"INVALID_IMAGE_HEADER", "the first chunk is shorter than an image's header", reportIt},
	23: {"INVALID_IMAGE_HEADER_MAGIC", "it does not take this for an MCUboot image", useSignedImage},
	24: {
		"INVALID_HASH",
		"the hash has a length that it does not use",
		"Sign the image with the bootloader's kind of hash.",
	},
	25: {
		"INVALID_FLASH_ADDRESS", "the image was linked for another slot",
		"Upload the build for the other slot, or the zip that has both.",
	},
	26: {"VERSION_GET_FAILED", "it cannot read the running image's version", readItsLog},
	27: {"CURRENT_VERSION_IS_NEWER", "it runs a newer version", "Build the image with a higher version."},
	28: {"IMAGE_ALREADY_PENDING", "another image is pending, or the running one is on test", freeTheSlot},
	29: {"INVALID_IMAGE_VECTOR_TABLE", "the image's vector table is wrong", "Check that it was built for this board."},
	30: {"INVALID_IMAGE_TOO_LARGE", "the image is too large for the slot", "Make the image smaller."},
	31: {"INVALID_IMAGE_DATA_OVERRUN", "it has received more than the image's length", uploadAgain},
	32: {
		"IMAGE_CONFIRMATION_DENIED", "it lets only its own application's image be confirmed",
		"Have the firmware confirm it, or build it with CONFIG_MCUMGR_GRP_IMG_ALLOW_CONFIRM_NON_ACTIVE_IMAGE_ANY.",
	},
	33: {"IMAGE_SETTING_TEST_TO_ACTIVE_DENIED", "that image is the one that is running", "Upload a different image."},
	34: {"ACTIVE_SLOT_NOT_KNOWN", "it cannot tell which slot is running", readItsLog},
}

func (r Refusal) isRefusal() bool { return r.Code != 0 || r.OfGroup != nil && r.OfGroup.Code != 0 }

func (r Refusal) explain() *ble.Error {
	code, prefix, known := r.Code, "MGMT_ERR_", generalErrors
	unknownName := fmt.Sprintf("code %d", code)
	if r.Code == 0 {
		code, prefix, known = r.OfGroup.Code, "IMG_MGMT_ERR_", nil
		unknownName = fmt.Sprintf("code %d of group %d", code, r.OfGroup.Group)
		if r.OfGroup.Group == ImageGroup {
			known = imageErrors
		}
	}
	m, isKnown := known[code]
	m.name = prefix + m.name
	if !isKnown {
		m = meaning{unknownName, "the error is one of its own", "Look the code up in the firmware's source."}
	}

	err := ble.Errorf(ble.ProtocolError, "the device refused with SMP error %s: %s", m.name, m.words).
		CausedBy(ErrRefused).With("smp_error", m.name).WithHint("%s", m.hint)
	if r.Reason != "" {
		err.Message += "; it says " + ble.Quote(ble.CleanText(r.Reason))
	}
	if r.Code == CodeUnsupported {
		err = err.CausedBy(ErrUnsupported)
	}
	return err
}
