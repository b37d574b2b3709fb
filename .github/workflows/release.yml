name: release
on:
  push: {tags: ["v*"]}
permissions: {contents: write}

jobs:
  draft:
    runs-on: ubuntu-latest
    env:
      GITHUB_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: test "$(go run ./cmd/gattkeeper --version)" = "gattkeeper ${GITHUB_REF_NAME#v}"
      - uses: goreleaser/goreleaser-action@v6
        with: {version: "~> v2", args: release --clean}
      - run: packaging/bundle
      - run: gh release upload --clobber "$GITHUB_REF_NAME" dist/*.mcpb dist/server.json dist/checksums.txt
