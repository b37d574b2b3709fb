//go:build unix

package files

// keepPrivate has nothing to add to the mode with which a file was made.
func keepPrivate(string) error { return nil }
