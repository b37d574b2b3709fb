package main

const dropped = ""

// corrections replace, add or drop entries of bleak 0.20.2.
var corrections = map[string]string{
	"m ffff": dropped,
}
