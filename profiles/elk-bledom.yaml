id: elk-bledom
name: ELK-BLEDOM light strip
confidence: medium
sources:
  - https://github.com/dave-code-ruiz/elkbledom (custom_components/elkbledom/models.json)
  - https://github.com/user154lt/ELK-BLEDOM-Command-Util (README.md, for the service)
notes: >-
  A second controller that is named just ELK-BLEDOM has other values in byte 1 and in the padding. It may ignore these
  frames.
left_out:
  - {models: ELK-BULB2, name: ELK-BULB2*, why: The off frame that its source gives turns the other models on.}

match: {name: [ELK-BLE*, ELK-BTC*, ELK-BULB*, ELK-LAMPL*]}
endpoints:
  control: {service: fff0, characteristic: fff3}

outputs:
  - &brightness
    name: brightness
    class: benign
    steps: 100
    send: 7E 00 01 {brightness} FF 00 FF 00 EF
commands:
  - &on {name: "on", class: benign, description: Turn the light on., send: 7E 00 04 F0 00 01 FF 00 EF}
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
  - models: [ELK-BLEDOM0E, ELK-BLEDOB]
    name: [ELK-BLEDOM0E*, ELK-BLEDOB*]
    outputs: {<<: *brightness, send: "7E 04 01 {brightness} 01 FF 02 01 EF"}
    commands:
      - {<<: *on, send: 7E 07 04 FF 00 01 02 01 EF}
      - {<<: *off, send: 7E 07 04 00 00 00 02 01 EF}
      - <<: *colour
        send: >-
          7E 07 05 03
          {floor(colour_red * brightness / 100 + 0.5)}
          {floor(colour_green * brightness / 100 + 0.5)}
          {floor(colour_blue * brightness / 100 + 0.5)}
          0A EF
  - models: ELK-BLEDOM
    name: ELK-BLEDOM*
  - models: ELK-BLEDDM
    name: ELK-BLEDDM*
    outputs: {<<: *brightness, send: "7E 04 01 {brightness} FF 00 FF 00 EF"}
    commands:
      - {<<: *on, send: 7E 04 04 F0 00 01 FF 00 EF}
      - {<<: *off, send: 7E 04 04 00 00 00 FF 00 EF}
      - *colour
  - models: ELK-BTCW
    name: ELK-BTCW*
    outputs: {<<: *brightness, send: "7E 00 01 {brightness} 00 00 00 00 EF"}
    commands:
      - *on
      - *off
  - models: ELK-BTC
    name: ELK-BTC*
    outputs: {<<: *brightness, send: "7E 00 01 {brightness} 00 00 00 00 EF"}
    commands:
      - *on
      - *off
      - <<: *colour
        send: >-
          7E 00 05 03
          {floor(colour_red * brightness / 100 + 0.5)}
          {floor(colour_green * brightness / 100 + 0.5)}
          {floor(colour_blue * brightness / 100 + 0.5)}
          0A EF
  - models: [ELK-BULB, ELK-LAMPL]
    name: [ELK-BULB*, ELK-LAMPL*]
    outputs: {<<: *brightness, send: "7E 04 01 {brightness} FF 00 FF 00 EF"}
    commands:
      - {<<: *on, send: 7E 00 04 01 00 00 00 00 EF}
      - *off
      - *colour
  - models: ELK-BLE
    outputs: {<<: *brightness, send: "7E 04 01 {brightness} FF 00 FF 00 EF"}

tests:
  - device: {name: ELK-BLEDOM}
    expect:
      - {percent: 50, sends: 7E000132FF00FF00EF}
      - {command: "on", sends: 7E0004F00001FF00EF}
      - {command: "off", sends: 7E0004000000FF00EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E00050310203000EF}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: 7E00050333210000EF}
  - device: {name: ELK-BLEDOM0E}
    expect:
      - {percent: 50, sends: 7E04013201FF0201EF}
      - {command: "on", sends: 7E0704FF00010201EF}
      - {command: "off", sends: 7E07040000000201EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E0705031020300AEF}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: 7E0705033321000AEF}
  - device: {name: ELK-BLEDOB}
    expect:
      - {command: "off", sends: 7E07040000000201EF}
  - device: {name: ELK-BLEDDM}
    expect:
      - {percent: 50, sends: 7E040132FF00FF00EF}
      - {command: "on", sends: 7E0404F00001FF00EF}
      - {command: "off", sends: 7E0404000000FF00EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E00050310203000EF}
  - device: {name: ELK-BTCW}
    expect:
      - {percent: 50, sends: 7E00013200000000EF}
      - {command: "on", sends: 7E0004F00001FF00EF}
      - {command: "off", sends: 7E0004000000FF00EF}
  - device: {name: ELK-BTC}
    expect:
      - {percent: 50, sends: 7E00013200000000EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E0005031020300AEF}
  - device: {name: ELK-LAMPL}
    expect:
      - {percent: 50, sends: 7E040132FF00FF00EF}
      - {command: "on", sends: 7E00040100000000EF}
      - {command: "off", sends: 7E0004000000FF00EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E00050310203000EF}
  - device: {name: ELK-BLE}
    expect:
      - {percent: 50, sends: 7E040132FF00FF00EF}
      - {command: "on", sends: 7E0004F00001FF00EF}
