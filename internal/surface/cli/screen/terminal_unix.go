//go:build unix

package screen

import "os"

func enableEscapes(*os.File) bool { return true }
