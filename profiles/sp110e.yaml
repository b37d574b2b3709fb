id: sp110e
name: SP110E pixel controller
models: SP110E
confidence: medium
sources:
  - https://github.com/roslovets/SP110E (sp110e/driver.py)
  - https://github.com/monty68/uniled (custom_components/uniled/lib/ble/led_hue.py)
notes: Set the strip's chip, colour order and length in the maker's app first.

match: {name: SP110E*}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: brightness
    class: benign
    steps: 255
    send: "{brightness} 00 00 2A"
commands:
  - {name: "on", class: benign, description: Turn the light on., send: 00 00 00 AA}
  - {name: "off", class: benign, description: Turn the light off., send: 00 00 00 AB}
  - name: colour
    class: benign
    description: Set the colour.
    arguments:
      - {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
      - {name: brightness, type: integer, min: 0, max: 100, default: 100, description: Dims the colour to this percentage.}
    send:
      - 79 00 00 2C # The colour shows only in this mode.
      - >-
        {floor(colour_red * brightness / 100 + 0.5)}
        {floor(colour_green * brightness / 100 + 0.5)}
        {floor(colour_blue * brightness / 100 + 0.5)}
        1E
  - name: effect
    class: benign
    description: Play a built-in light effect. Some of them flash.
    arguments: {name: effect, type: integer, min: 1, max: 120, description: Which effect.}
    send: "{effect} 00 00 2C"

tests:
  - device: {name: SP110E}
    expect:
      - {percent: 50, sends: 7F00002A}
      - {command: "on", sends: 000000AA}
      - {command: "off", sends: 000000AB}
      - {command: colour, arguments: {colour: "#102030"}, sends: [7900002C, 1020301E]}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: [7900002C, 3321001E]}
      - {command: effect, arguments: {effect: 120}, sends: 7800002C}
