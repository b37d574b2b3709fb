package files

// CheckWritable finds nothing on Windows, which cannot tell without writing.
func CheckWritable(string) error { return nil }
