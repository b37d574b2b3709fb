package render

import (
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Written prints the result of a write.
func (p Printer) Written(r *diagnose.WriteResult) {
	printSent(p.Println, r.Sent, diagnose.DescribePlace(r.Characteristic, r.Descriptor))
}

// printSent prints what was written to a characteristic, and any value that was read back.
func printSent(printLine func(...screen.Span), sent results.Sent, characteristic string) {
	printLine(good("Wrote %s", count(sent.Written.Length, "byte")), plain(" to %s", characteristic))
	if sent.ReadBack != nil {
		words := meaning(*sent.ReadBack, sent.ReadBackDecoded)
		printLine(plain("Read back: %s  ", sent.ReadBack.Hex), strong("%s", words))
	}
}

// Pair prints how a device was paired.
func (p Printer) Pair(r *diagnose.PairResult) {
	if r.AlreadyPaired {
		p.Println(plain("%s is paired already.", r.Device.Identifier))
		return
	}
	method := strings.ReplaceAll(string(r.Method), "_", " ")
	p.Println(good("Paired"), plain(" with %s (%s).", r.Device.Identifier, method))
	if r.PreviousIdentifier != "" {
		p.Println(plain("That identifier replaces the private address %s, and has its grant.", r.PreviousIdentifier))
	}
}

// Passkey tells the user which passkey to type on the device.
func (p Printer) Passkey(passkey ble.Passkey) {
	p.Remark(plain("Type "), strong("%s", passkey), plain(" on the device."))
}

// Unpair prints whether a bond was removed.
func (p Printer) Unpair(r *diagnose.UnpairResult) {
	if r.WasPaired {
		p.Println(good("Unpaired"), plain(" %s.", r.Device.Identifier))
	} else {
		p.Println(plain("%s was not paired.", r.Device.Identifier))
	}
}
