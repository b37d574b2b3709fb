// Package version names this build.
package version

// Number is this release.
const Number = "0.1.0"
