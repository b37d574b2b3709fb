id: ledble
name: LEDBLE light strip
models: [LEDBLE-00, LEDBLE-01]
confidence: medium
sources: https://github.com/dave-code-ruiz/elkbledom (custom_components/elkbledom/models.json)
notes: These are the controllers of the LED Lamp app. Magic Blue bulbs have a similar name, and the profile triones.

match: {name: LEDBLE*}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: brightness
    class: benign
    steps: 100
    send: 7E 04 01 {brightness} FF 00 FF 00 EF
commands:
  - {name: "on", class: benign, description: Turn the light on., send: 7E 00 04 01 00 00 00 00 EF}
  - {name: "off", class: benign, description: Turn the light off., send: 7E 00 04 00 00 00 FF 00 EF}
  - name: colour
    class: benign
    description: Set the colour.
    arguments:
      - {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
      - {name: brightness, type: integer, min: 0, max: 100, default: 100, description: Dims the colour to this percentage.}
    send: >-
      7E 00 05 03
      {floor(colour_red * brightness / 100 + 0.5)}
      {floor(colour_green * brightness / 100 + 0.5)}
      {floor(colour_blue * brightness / 100 + 0.5)}
      00 EF

tests:
  - device: {name: LEDBLE-01-9201}
    expect:
      - {percent: 50, sends: 7E040132FF00FF00EF}
      - {command: "on", sends: 7E00040100000000EF}
      - {command: "off", sends: 7E0004000000FF00EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E00050310203000EF}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: 7E00050333210000EF}
