package files

// CheckWritable always succeeds on Windows, which cannot tell without writing.
func CheckWritable(string) error { return nil }
