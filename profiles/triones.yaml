id: triones
name: Triones lamp
confidence: medium
sources:
  - https://github.com/madhead/saberlight (protocols/Triones/protocol.md)
  - https://github.com/Bluetooth-Devices/led-ble (model_db.py and const.py, for the other names and the second endpoint)
  - https://github.com/Betree/magicblue (magicbluelib.py)

match:
  - name: [Triones*, QHM-*, Dream~*, LEDBlue*]
  # Magic Blue ends in eight hex digits. Controllers such as LEDBLE-01-9201 have the profile ledble.
  - name: "LEDBLE-??[0-9A-F]*"
endpoints:
  control:
    - {service: ffd5, characteristic: ffd9}
    - {service: ffe5, characteristic: ffe9}

outputs:
  - name: brightness
    class: benign
    steps: 255
    send: 56 00 00 00 {brightness} 0F AA
    note: The white light's level. Setting it replaces any colour, so to dim a colour, give the colour command a brightness.
commands:
  - &on {name: "on", class: benign, description: Turn the lamp on., send: CC 23 33}
  - &off {name: "off", class: benign, description: Turn the lamp off., send: CC 24 33}
  - &colour
    name: colour
    class: benign
    description: Set the colour.
    arguments:
      - {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
      - {name: brightness, type: integer, min: 0, max: 100, default: 100, description: Dims the colour to this percentage.}
    send: >-
      56
      {floor(colour_red * brightness / 100 + 0.5)}
      {floor(colour_green * brightness / 100 + 0.5)}
      {floor(colour_blue * brightness / 100 + 0.5)}
      00 F0 AA
  - name: effect
    class: benign
    description: Play a built-in light effect. Some of them flash.
    arguments:
      - {name: effect, type: integer, min: 1, max: 20, description: Which effect.}
      - {name: slowness, type: integer, min: 1, max: 31, default: 16, description: 1 is the fastest.}
    send: BB {0x24 + effect} {slowness} 44

variants:
  # Its effects have another frame.
  - {models: HappyLighting Dream, name: Dream~*, commands: [*on, *off, *colour]}
  - models: [Triones, HappyLighting QHM, Magic Blue, LEDBlue]

tests:
  - device: {name: Triones-A1B2C3}
    expect:
      - {percent: 50, sends: 560000007F0FAA}
      - {command: "on", sends: CC2333}
      - {command: "off", sends: CC2433}
      - {command: colour, arguments: {colour: orange}, sends: 56FFA50000F0AA}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: 5633210000F0AA}
      - {command: effect, arguments: {effect: 1}, sends: BB251044}
      - {command: effect, arguments: {effect: 20, slowness: 1}, sends: BB380144}
  - device: {name: QHM-095F}
    expect:
      - {command: "off", sends: CC2433}
  - device: {name: Dream~C1A2}
    expect:
      - {command: colour, arguments: {colour: "#102030"}, sends: 5610203000F0AA}
  - device: {name: LEDBLE-1D433903}
    expect:
      - {percent: 50, sends: 560000007F0FAA}
      - {command: "on", sends: CC2333}
