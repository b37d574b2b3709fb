# yaml-language-server: $schema=../schemas/workflow.schema.json
# gattkeeper --radio demo run examples/uart-protocol.yaml --allow-write --repeat 100
name: uart-protocol
device: UART Board
policy:
  allow_write: true
  confirm_device: "C0:DE:00:00:00:03"
steps:
  - id: connected
    action: inspect
    expect:
      connect_ms: {max: 5000}

  - id: firmware
    action: read
    characteristic: firmware_revision
    expect:
      matches_utf8: '^2\.\d+\.\d+$'

  # The reply comes in several notifications, so the checks are on all of them together.
  - id: help
    <<: &shell
      action: exchange
      write_characteristic: nordic_uart_rx
      notify_characteristic: nordic_uart_tx
      dangerous: true
      requires: [firmware]
    value: {text: help, line_ending: lf}
    until: {contains_utf8: "help\n"}
    expect:
      joined:
        matches_utf8: '^commands:\nping'
        not_contains_utf8: [ERROR, unknown]

  - id: pings
    action: repeat
    times: 10
    steps:
      - id: ping
        <<: *shell
        value: {text: ping, line_ending: lf}
        until: {contains_utf8: pong}
        expect:
          latency_ms: {max: 1000}

  - id: write-only
    action: read
    characteristic: nordic_uart_rx
    expect:
      error: protocol_error
