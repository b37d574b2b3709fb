name: test
on:
  push: {branches: [main]}
  pull_request:
permissions: {contents: read}

jobs:
  everything:
    runs-on: ubuntu-latest
    # The Bluetooth rig builds its guest from Debian 12's packages.
    # The tests of read-only and full disks mount one of their own.
    container: {image: "golang:1.26-bookworm", options: --privileged}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update -qq && apt-get install -y -qq bzip2
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - run: git config --global --add safe.directory "$PWD" && .ci/run

  # The released targets that .ci/run leaves out.
  other-targets:
    strategy:
      matrix:
        target: [{os: linux, arch: arm64}, {os: darwin, arch: amd64}, {os: windows, arch: arm64}]
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: go build -o /dev/null ./cmd/gattkeeper && go vet ./cmd/... ./internal/...
        env:
          CGO_ENABLED: 0
          GOOS: ${{ matrix.target.os }}
          GOARCH: ${{ matrix.target.arch }}

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: go vet ./...
      # What needs other programs runs in the job above, so here it may skip.
      - run: CI='' go test ./internal/... && go test ./cmd/gattkeeper -run TestScripts
      # A runner has no radio. This shows that the system's Bluetooth can be asked, and that its answer is understood.
      - run: go run ./cmd/gattkeeper doctor --json >doctor.json || grep '"problem"' doctor.json
