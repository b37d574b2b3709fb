id: triones
name: Triones lamp
confidence: medium
sources: https://github.com/madhead/saberlight (protocols/Triones/protocol.md)

match: {name: Triones*}
endpoints:
  control: {service: ffd5, characteristic: ffd9}

outputs:
  - name: brightness
    class: benign
    steps: 255
    send: 56 00 00 00 {brightness} 0F AA
    note: The white light's level. Setting it replaces any colour.
commands:
  - {name: "on", class: benign, description: Turn the lamp on., send: CC 23 33}
  - {name: "off", class: benign, description: Turn the lamp off., send: CC 24 33}
  - name: colour
    class: benign
    description: Set the colour.
    arguments: {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
    send: 56 {colour_red} {colour_green} {colour_blue} 00 F0 AA
  - name: effect
    class: benign
    description: Play a built-in light effect. Some of them flash.
    arguments:
      - {name: effect, type: integer, min: 1, max: 20, description: Which effect.}
      - {name: slowness, type: integer, min: 1, max: 31, default: 16, description: 1 is the fastest.}
    send: BB {0x24 + effect} {slowness} 44

tests:
  - device: {name: Triones-A1B2C3}
    expect:
      - {percent: 50, sends: 560000007F0FAA}
      - {command: "on", sends: CC2333}
      - {command: "off", sends: CC2433}
      - {command: colour, arguments: {colour: orange}, sends: 56FFA50000F0AA}
      - {command: effect, arguments: {effect: 1}, sends: BB251044}
      - {command: effect, arguments: {effect: 20, slowness: 1}, sends: BB380144}
