version: 2
project_name: gattkeeper

before:
  hooks: [packaging/licences]

builds:
  - main: ./cmd/gattkeeper
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, linux_arm_7, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]

# One file for every Mac, which the MCPB bundle needs, since it cannot choose by processor.
universal_binaries:
  - replace: true

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}{{ with .Arm }}v{{ . }}{{ end }}"
    format_overrides: [{goos: windows, formats: [zip]}]
    files: [LICENSE, NOTICE.md, THIRD_PARTY_LICENSES, README.md, CHANGELOG.md, docs/*, examples/*, schemas/*, deploy/*, skills/gattkeeper/*]

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Inspect, test and drive Bluetooth LE devices, within limits that their owner sets
    maintainer: Gattkeeper developers
    license: MIT
    section: net
    recommends: [bluez]
    contents:
      - {src: deploy/gattkeeper-gateway.service, dst: /lib/systemd/system/gattkeeper-gateway.service}
      - {src: LICENSE, dst: /usr/share/doc/gattkeeper/copyright}
      - {src: NOTICE.md, dst: /usr/share/doc/gattkeeper/NOTICE.md}
      - {src: THIRD_PARTY_LICENSES, dst: /usr/share/doc/gattkeeper/THIRD_PARTY_LICENSES}
      - {src: docs, dst: /usr/share/doc/gattkeeper/docs, type: tree}
      - {src: examples, dst: /usr/share/doc/gattkeeper/examples, type: tree}

snapshot:
  version_template: "0.1.0"

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  github: {owner: gattkeeper, name: gattkeeper}
  draft: true
