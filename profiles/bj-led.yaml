id: bj-led
name: MohuanLED light strip
models: [BJ_LED, BJ_LED_M]
confidence: medium
sources: https://github.com/8none1/bj_led (README.md, and bjled.py)
notes: >-
  It has no brightness of its own, so give the colour command one. The service is not in that source, and is the one that
  several other public clients use.

match: {name: BJ_LED*}
endpoints:
  control: {service: eea0, characteristic: ee01}

commands:
  - {name: "on", class: benign, description: Turn the light on., send: 69 96 02 01 01}
  - {name: "off", class: benign, description: Turn the light off., send: 69 96 02 01 00}
  - name: colour
    class: benign
    description: Set the colour.
    arguments:
      - {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
      - {name: brightness, type: integer, min: 0, max: 100, default: 100, description: Dims the colour to this percentage.}
    send: >-
      69 96 05 02
      {floor(colour_red * brightness / 100 + 0.5)}
      {floor(colour_green * brightness / 100 + 0.5)}
      {floor(colour_blue * brightness / 100 + 0.5)}

tests:
  - device: {name: BJ_LED_M}
    expect:
      - {command: "on", sends: '6996020101'}
      - {command: "off", sends: '6996020100'}
      - {command: colour, arguments: {colour: "#102030"}, sends: '69960502102030'}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: '69960502332100'}
