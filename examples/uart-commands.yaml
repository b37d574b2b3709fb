# yaml-language-server: $schema=../schemas/workflow.schema.json
# gattkeeper --radio demo run examples/uart-commands.yaml --allow-write
name: uart-commands
device: UART Board
policy:
  allow_write: true
  confirm_device: "C0:DE:00:00:00:03"
steps:
  - id: firmware
    action: read
    characteristic: firmware_revision
    expect:
      equals_utf8: 2.1.0

  - id: ping
    action: exchange
    write_characteristic: nordic_uart_rx
    notify_characteristic: nordic_uart_tx
    value: {text: ping}
    dangerous: true
    requires: [firmware]
    until: {contains_utf8: pong}
    expect:
      notification_count: 1
