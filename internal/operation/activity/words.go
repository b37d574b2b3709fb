package activity

import (
	"cmp"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// actions has plain words for each operation. One that is missing is shown by its name.
var actions = map[string]string{
	"inspect":        "List its services",
	"probe":          "Read all its values",
	"read":           "Read a value",
	"readings":       "Show its readings",
	"subscribe":      "Listen to a value",
	"watch":          "Watch its readings",
	"observe":        "Listen to its values",
	"write":          "Send a raw write",
	"exchange":       "Send a raw write, and listen for a reply",
	"capture":        "Record it in a file",
	"connect_device": "Connect",
	"session_close":  "Disconnect",
	"sleep":          "Keep it connected while a workflow waits",

	"firmware_list":    "List its firmware",
	"firmware_update":  "Update its firmware",
	"firmware_upload":  "Upload firmware",
	"firmware_test":    "Mark firmware for a test",
	"firmware_reset":   "Restart it",
	"firmware_confirm": "Keep its running firmware",

	"set_strength":           "Hold a level",
	"play_strength_sequence": "Play a sequence",
	"pulse":                  "Pulse",
	"set_mode":               "Run a built-in mode",
	"play_custom_wave":       "Play a wave",
	"run_command":            "Send a command",
	"try_output":             "Try an output",
	"try_command":            "Try a command",
	"ease":                   "Ease it off",

	"stop":               "Stop everything",
	"stop_device":        "Stop it",
	"disconnect_device":  "Stop it, and disconnect",
	"stopped":            "Send its stop",
	"arm":                "Lift Stop",
	"turned_off_by_hand": "Say that it was turned off by hand",

	"register":          "Add it",
	"grant":             "Change its settings",
	"revoke":            "Take its access away",
	"decline":           "Decline a request",
	"identify":          "Say which device it is",
	"rename":            "Note its new id",
	"profiles_install":  "Install a profile",
	"profiles_remove":   "Remove a profile",
	"create_credential": "Give access to this account",
	"revoke_credential": "End access to this account",
}

// problems has plain words for each outcome but ok.
var problems = map[string]string{
	string(ble.GuardDenied):       "It was not allowed",
	string(ble.DeviceUnavailable): "The device could not be reached",
	string(ble.Timeout):           "The device did not answer in time",
	string(ble.PermissionDenied):  "The device or the system refused it, and may want pairing",
	string(ble.ProtocolError):     "The device could not do it",
	string(ble.ConfigError):       "The request was not valid for this device",
	string(ble.Cancelled):         "It was cancelled, or a stop came first",
	"started":                     "It began, and how it ended has not been recorded",
	"outcome_unknown":             "It is not known whether the device received it",
	"stop unconfirmed":            "The stop was not delivered, so the device may have kept running",
}

// ownersWords replaces the terms of the relay and of the tools in stored messages. Where several fit at one place, the
// first counts.
var ownersWords = strings.NewReplacer(
	"its link ended: the connection ended: ", "",
	"the bridge has gone: it fell silent", "its browser tab or gateway stopped answering",
	"the bridge has gone: its socket closed", "its browser tab or gateway was closed, or went offline",
	"the bridge has gone", "its browser tab or gateway was disconnected",
	"its bridge ended it", "its browser tab or gateway ended it",
	"its bridge", "its browser tab or gateway",
	"the credential that started it was revoked", "the access of the agent that started it ended",
	"the owner allows none", "it is set to No access",
	"writes are not enabled; the owner can enable them in the console", "raw writes are not allowed on this device",
)

// InOwnersWords rewords the reason for a stop or a refusal, for someone who does not know Gattkeeper's parts.
func InOwnersWords(reason string) string { return ownersWords.Replace(reason) }

func actionOf(e store.Entry) string {
	action := cmp.Or(actions[e.Operation], capitalised(strings.ReplaceAll(e.Operation, "_", " ")))
	switch {
	case e.Detail == "" || e.Operation == "sign_in": // that detail only repeats the actor
		return action
	case e.Operation == "stopped":
		return action + ", because " + InOwnersWords(e.Detail)
	}
	return action + ": " + e.Detail
}

func problemOf(e store.Entry) string {
	outcome, wasWritten := strings.CutPrefix(e.Outcome, "written, then ")
	if outcome == "ok" {
		return ""
	}
	refusal := e.Refusal
	if rest, namesTool := strings.CutPrefix(refusal, e.Operation+" needs "); namesTool {
		refusal = "that needs " + strings.Replace(rest, " to "+e.DeviceID, "", 1)
	}
	problem := cmp.Or(capitalised(InOwnersWords(refusal)), problems[outcome], "It failed: "+outcome) + "."
	if wasWritten {
		return "The write was sent. " + problem
	}
	return problem
}

// capitalised is for Gattkeeper's own messages, which begin with an ASCII character.
func capitalised(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}
