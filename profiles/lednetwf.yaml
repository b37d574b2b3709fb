id: lednetwf
name: Zengge LEDnetWF light
confidence: medium
sources:
  - https://github.com/8none1/zengge_lednetwf (readme.md)
  - https://github.com/8none1/lednetwf_ble (protocol.py, and const.py for the product ids)
notes: >-
  A name such as LEDnetWF020053A1B2C3 has the product id before its last six digits. Zengge's sockets and switches have
  such names too, so only known lights are matched. Most frames have 21 bytes, which needs an MTU above the smallest.

match:
  - name: &rgb ["LEDnetWF??0008*", "LEDnetWF??0033*", "LEDnetWF??0035*", "LEDnetWF??0054*"]
  - name: ["LEDnetWF??001D*", "LEDnetWF??0053*", "LEDnetWF??0056*", "LEDnetWF??00A[1-4]*"]
endpoints:
  control: {service: ffff, characteristic: ff01}
  replies: {service: ffff, characteristic: ff02}

startup: {subscribe: replies}

# A frame is a header of eight bytes, a message, and the message's sum.
commands:
  - &on
    name: "on"
    class: benign
    description: Turn the light on.
    send: 00 counter 80 00 00 0D 0E 0B 3B 23 00*7 32 00 00 sum[8:]
  - &off
    name: "off"
    class: benign
    description: Turn the light off.
    send: 00 counter 80 00 00 0D 0E 0B 3B 24 00*7 32 00 00 sum[8:]
  - name: hue
    class: benign
    description: Set the colour, by its hue.
    arguments:
      - {name: hue, type: integer, min: 0, max: 359, description: "In degrees: 0 is red, 120 green and 240 blue."}
      - {name: saturation, type: integer, min: 0, max: 100, default: 100, description: A percentage. 0 is white.}
      - &brightness
        {name: brightness, type: integer, min: 0, max: 100, default: 100, description: Dims the colour to this percentage.}
    send: 00 counter 80 00 00 0D 0E 0B 3B A1 {hue * 128 + saturation as u16be} {brightness} 00*7 sum[8:]

variants:
  - models: [LEDnetWF RGB controller (08 and 33), LEDnetWF bulb (35), LEDnetWF downlight (54)]
    name: *rgb
    commands:
      - *on
      - *off
      - name: colour
        class: benign
        description: Set the colour.
        arguments:
          - {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
          - *brightness
        send: >-
          00 counter 80 00 00 09 0A 0B 31
          {floor(colour_red * brightness / 100 + 0.5)}
          {floor(colour_green * brightness / 100 + 0.5)}
          {floor(colour_blue * brightness / 100 + 0.5)}
          00 00 F0 0F sum[8:]
  - models:
      - LEDnetWF ring light (53)
      - LEDnetWF fill light (1D)
      - LEDnetWF strip (56)
      - LEDnetWF Symphony controller (A1 to A4)

tests:
  - device: {name: LEDnetWF020053A1B2C3}
    expect:
      - {command: "on", sends: 00 00 80 00 00 0D 0E 0B 3B 23 00 00 00 00 00 00 00 32 00 00 90}
      - {command: "off", sends: 00 00 80 00 00 0D 0E 0B 3B 24 00 00 00 00 00 00 00 32 00 00 91}
      - {command: hue, arguments: {hue: 0}, sends: 00 00 80 00 00 0D 0E 0B 3B A1 00 64 64 00 00 00 00 00 00 00 A4}
      - command: hue
        arguments: {hue: 240, brightness: 20}
        sends: 00 00 80 00 00 0D 0E 0B 3B A1 78 64 14 00 00 00 00 00 00 00 CC
  - device: {name: LEDnetWF010033A1B2C3}
    expect:
      - {command: colour, arguments: {colour: red}, sends: 00 00 80 00 00 09 0A 0B 31 FF 00 00 00 00 F0 0F 2F}
