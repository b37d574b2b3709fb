package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheTableIsWhatTheMetadataSays(t *testing.T) {
	have := strings.ReplaceAll(string(must(os.ReadFile("../abi.go"))), "\r", "")
	require.Equal(
		t,
		string(generate(string(must(os.ReadFile("../abi.txt"))))),
		have,
		"run go generate ./internal/radio/winrt",
	)
}
