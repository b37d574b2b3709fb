id: microbit
name: BBC micro:bit
confidence: high
sources:
  - https://github.com/lancaster-university/microbit-docs (docs/resources/bluetooth/bluetooth_profile.html)
  - https://github.com/NordicSemiconductor/bluetooth-numbers-database
notes: The program on the board decides which services it has, and only their commands are offered. Its UART has Nordic's UUIDs, in reverse.

match:
  - name: BBC micro:bit*
  - endpoint: matrix
endpoints:
  accelerometer: {service: e95d0753-251d-470a-a062-fa1922dfa9a8, characteristic: e95dca4b-251d-470a-a062-fa1922dfa9a8}
  button_a: {service: e95d9882-251d-470a-a062-fa1922dfa9a8, characteristic: e95dda90-251d-470a-a062-fa1922dfa9a8}
  button_b: {service: e95d9882-251d-470a-a062-fa1922dfa9a8, characteristic: e95dda91-251d-470a-a062-fa1922dfa9a8}
  temperature: {service: e95d6100-251d-470a-a062-fa1922dfa9a8, characteristic: e95d9250-251d-470a-a062-fa1922dfa9a8}
  matrix: {service: e95dd91d-251d-470a-a062-fa1922dfa9a8, characteristic: e95d7b77-251d-470a-a062-fa1922dfa9a8, response: true}
  text: {service: e95dd91d-251d-470a-a062-fa1922dfa9a8, characteristic: e95d93ee-251d-470a-a062-fa1922dfa9a8, response: true}
  uart: {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e, characteristic: 6e400003-b5a3-f393-e0a9-e50e24dcca9e, response: true}

readings:
  - name: acceleration
    from: accelerometer
    fields:
      - &axis {name: x, at: 0, type: s16le, scale: 0.001, unit: g}
      - {<<: *axis, name: "y", at: 2}
      - {<<: *axis, name: z, at: 4}
  - {name: button_a, from: button_a, fields: &button {name: state, names: {0: released, 1: pressed, 2: held}}}
  - {name: button_b, from: button_b, fields: *button}
  - {name: temperature, from: temperature, fields: {name: temperature, type: s8, unit: °C}}

commands:
  - name: show_text
    class: benign
    description: Scroll text across the LEDs.
    arguments: {name: text, type: text, max: 20, displayed: true, description: What to show.}
    send: {to: text, hex: "{text}"}
  - name: show_pattern
    class: benign
    description: Light the LEDs, row by row from the top. With no arguments, clear them.
    arguments:
      - &row {name: row1, type: integer, min: 0, max: 31, default: 0, description: "Five bits; 16 is the left LED, and 1 the right."}
      - {<<: *row, name: row2}
      - {<<: *row, name: row3}
      - {<<: *row, name: row4}
      - {<<: *row, name: row5}
    send: {to: matrix, hex: "{row1} {row2} {row3} {row4} {row5}"}
  - name: send
    class: benign
    description: Send text to the board's program as it is, with no line ending added.
    arguments: {name: text, type: text, max: 20, description: What to send.}
    send: {to: uart, hex: "{text}"}

tests:
  - device: {name: "BBC micro:bit [zuvap]"}
    expect:
      - {command: show_text, arguments: {text: Hi}, sends: {to: text, hex: 48 69}}
      - {command: show_pattern, arguments: {row1: 16, row5: 1}, sends: {to: matrix, hex: 10 00 00 00 01}}
      - {command: send, arguments: {text: go}, sends: {to: uart, hex: 67 6F}}
      - {reading: acceleration, hex: 1000 F0FF 00FC, shows: "x 0.016 g, y -0.016 g, z -1.024 g"}
      - {reading: button_a, hex: "02", shows: held}
      - {reading: temperature, hex: FB, shows: -5 °C}
