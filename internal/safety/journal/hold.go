package journal

// A device's hold is a second lock, which a process keeps while it updates the firmware. It ends if the process dies.

func (j *Journal) holdPath(device string) string { return j.path(physicalID(device), ".hold") }

// Hold takes the device's hold. It returns ErrLocked if any process has that, this one included.
func (j *Journal) Hold(device string) (release func(), err error) {
	if err := j.makeDir(); err != nil {
		return nil, err
	}
	file, err := takeLock(j.holdPath(device))
	if err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil // closing cannot fail to unlock
}

// IsHeld reports whether any process has the device's hold, this one included.
func (j *Journal) IsHeld(device string) bool { return isLocked(j.holdPath(device)) }
