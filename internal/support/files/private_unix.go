//go:build unix

package files

// keepPrivate does nothing on Unix, where the mode that a file was made with is enough.
func keepPrivate(string) error { return nil }
