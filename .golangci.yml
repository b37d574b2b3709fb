version: "2"
run:
  build-tags: [rigguest]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 4
      reformat-tags: false
    goimports:
      local-prefixes: [github.com/gattkeeper/gattkeeper]
