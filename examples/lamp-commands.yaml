# yaml-language-server: $schema=../schemas/workflow.schema.json
# gattkeeper --radio demo run examples/lamp-commands.yaml --allow-write
name: lamp-commands
device: Triones-Demo
policy:
  allow_write: true
  confirm_device: "C0:DE:00:00:00:05"
steps:
  - {id: look, action: inspect}
  - {id: orange, action: command, command: colour, arguments: {colour: orange}, dangerous: true, requires: [look]}
  - {id: stays-up, action: sleep, duration: 500ms, expect: {disconnect: false}}
  - {id: dark, action: command, command: "off", dangerous: true, requires: [look]}
