id: melk
name: MELK light strip
confidence: medium
sources: https://github.com/dave-code-ruiz/elkbledom (custom_components/elkbledom/models.json, and elkbledom.py for the start-up)

match: {name: MELK*}
endpoints:
  control: {service: fff0, characteristic: fff3}

# The controller drops a link that does not begin with these.
startup: [7E 07 83, {wait: 1s}, 7E 04 04, {wait: 1s}]

outputs:
  - &brightness
    name: brightness
    class: benign
    steps: 100
    send: 7E 04 01 {brightness} FF 00 FF 00 EF
commands:
  - &on {name: "on", class: benign, description: Turn the light on., send: 7E 00 04 01 00 00 00 00 EF}
  - &off {name: "off", class: benign, description: Turn the light off., send: 7E 00 04 00 00 00 FF 00 EF}
  - &colour
    name: colour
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

variants:
  - models: MELK-OG10
    name: MELK-OG10*
    commands:
      - {<<: *on, send: 7E 07 04 FF 00 01 02 01 EF}
      - {<<: *off, send: 7E 07 04 00 00 00 02 00 EF}
      - *colour
  - models: [MELK-OA10, MELK-OA21, MELK-OC10, MELK-OF10]
    name: [MELK-OA10*, MELK-OA21*, MELK-OC10*, MELK-OF10*]
    outputs: {<<: *brightness, send: "7E 04 01 {brightness} 01 FF FF 00 EF"}
    commands:
      - {<<: *on, send: 7E 04 04 F0 00 01 FF 00 EF}
      - {<<: *off, send: 7E 04 04 00 00 00 FF 00 EF}
      - *colour
  - models: MELK

tests:
  - device: {name: MELK-OG10W}
    expect:
      - {percent: 50, sends: 7E040132FF00FF00EF}
      - {command: "on", sends: 7E0704FF00010201EF}
      - {command: "off", sends: 7E07040000000200EF}
  - device: {name: MELK-OA10}
    expect:
      - {percent: 50, sends: 7E04013201FFFF00EF}
      - {command: "on", sends: 7E0404F00001FF00EF}
      - {command: "off", sends: 7E0404000000FF00EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E00050310203000EF}
  - device: {name: MELK-OT21}
    expect:
      - {percent: 50, sends: 7E040132FF00FF00EF}
      - {command: "on", sends: 7E00040100000000EF}
      - {command: "off", sends: 7E0004000000FF00EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E00050310203000EF}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: 7E00050333210000EF}
