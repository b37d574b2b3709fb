id: elk-bledom
name: ELK-BLEDOM light strip
confidence: medium
sources:
  - https://github.com/dave-code-ruiz/elkbledom (custom_components/elkbledom/models.json)
  - https://github.com/user154lt/ELK-BLEDOM-Command-Util (README.md, for the service)
notes: A second controller with the same name has other values in byte 1 and in the padding. It may ignore these frames.

match: {name: ELK-BLEDOM*}
endpoints:
  control: {service: fff0, characteristic: fff3}

outputs:
  - name: brightness
    class: benign
    steps: 100
    send: 7E 00 01 {brightness} FF 00 FF 00 EF
commands:
  - {name: "on", class: benign, description: Turn the light on., send: 7E 00 04 F0 00 01 FF 00 EF}
  - {name: "off", class: benign, description: Turn the light off., send: 7E 00 04 00 00 00 FF 00 EF}
  - name: colour
    class: benign
    description: Set the colour.
    arguments: {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
    send: 7E 00 05 03 {colour_red} {colour_green} {colour_blue} 00 EF

tests:
  - device: {name: ELK-BLEDOM}
    expect:
      - {percent: 50, sends: 7E000132FF00FF00EF}
      - {command: "on", sends: 7E0004F00001FF00EF}
      - {command: "off", sends: 7E0004000000FF00EF}
      - {command: colour, arguments: {colour: "#102030"}, sends: 7E00050310203000EF}
