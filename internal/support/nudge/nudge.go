// Package nudge wakes a goroutine that waits on a channel of capacity one. Nudges that come before it looks count as one.
package nudge

// Send wakes the channel's reader, and never blocks.
func Send(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Clear drops a nudge that is waiting, if there is one.
func Clear(wake <-chan struct{}) {
	select {
	case <-wake:
	default:
	}
}
