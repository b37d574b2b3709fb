id: govee-light
name: Govee light
confidence: medium
sources:
  - https://github.com/egold555/Govee-Reverse-Engineering (Products)
  - https://github.com/homebridge-plugins/homebridge-govee (lib/utils/constants.js, for which model takes which frame)
  - https://github.com/Beshelmek/govee_ble_lights (light.py, and manifest.json for the names)
  - https://github.com/chvolkmann/govee_btled
notes: >-
  Govee's plugs and appliances take frames of the same shape, so only the lights that a source names are matched. Newer
  firmware may ignore frames that are not encrypted.
left_out:
  - {models: Govee H6053, name: "*_H6053_*", why: Its sources disagree on the frame that turns it on and off.}
  - {models: Govee H6199, name: "*_H6199_*", why: Its sources disagree on the frame that sets its colour.}

match:
  - name: [ihoment_H6001_*, Govee_H6001_*, GBK_H6001_*, Minger_H6001_*]
  - name: [ihoment_H6113_*, Govee_H6113_*, GBK_H6113_*]
  - name: [ihoment_H6127_*, Govee_H6127_*, GBK_H6127_*]
  - name: [ihoment_H6052_*, Govee_H6052_*, GBK_H6052_*]
  - name: [ihoment_H6058_*, Govee_H6058_*, GBK_H6058_*]
  - name: [ihoment_H613B_*, Govee_H613B_*, GBK_H613B_*]
  - name: [ihoment_H613D_*, Govee_H613D_*, GBK_H613D_*]
  - name: [ihoment_H617E_*, Govee_H617E_*, GBK_H617E_*]
  - name: [ihoment_H6072_*, Govee_H6072_*, GBK_H6072_*]
  - name: [ihoment_H6102_*, Govee_H6102_*, GBK_H6102_*]
  - name: [ihoment_H6053_*, Govee_H6053_*, GBK_H6053_*]
  - name: [ihoment_H6199_*, Govee_H6199_*, GBK_H6199_*]
endpoints:
  control: {service: 00010203-0405-0607-0809-0a0b0c0d1910, characteristic: 00010203-0405-0607-0809-0a0b0c0d2b11}

outputs:
  - &brightness
    name: brightness
    class: benign
    steps: 255
    send: 33 04 {brightness} 00*16 xor
commands:
  - &on {name: "on", class: benign, description: Turn the light on., send: 33 01 01 00*16 xor}
  - &off {name: "off", class: benign, description: Turn the light off., send: 33 01 00 00*16 xor}
  - &colour
    name: colour
    class: benign
    description: Set the colour.
    arguments:
      - {name: colour, type: colour, description: "A CSS name such as orange, #rrggbb, or r,g,b."}
      - {name: brightness, type: integer, min: 0, max: 100, default: 100, description: Dims the colour to this percentage.}
    send: >-
      33 05 02
      {floor(colour_red * brightness / 100 + 0.5)}
      {floor(colour_green * brightness / 100 + 0.5)}
      {floor(colour_blue * brightness / 100 + 0.5)}
      00*13 xor

variants:
  - models: [Govee H6001, Govee H6113, Govee H6127]
    name: ["*_H6001_*", "*_H6113_*", "*_H6127_*"]
  - models: [Govee H6052, Govee H6058, Govee H613B, Govee H613D, Govee H617E]
    name: ["*_H6052_*", "*_H6058_*", "*_H613B_*", "*_H613D_*", "*_H617E_*"]
    outputs: {<<: *brightness, steps: 100}
    commands:
      - *on
      - *off
      - <<: *colour
        send: >-
          33 05 0D
          {floor(colour_red * brightness / 100 + 0.5)}
          {floor(colour_green * brightness / 100 + 0.5)}
          {floor(colour_blue * brightness / 100 + 0.5)}
          00*13 xor
  # One source gives the H6072 255 steps, so it may not reach its full brightness.
  - models: [Govee H6072, Govee H6102]
    name: ["*_H6072_*", "*_H6102_*"]
    outputs: {<<: *brightness, steps: 100}
    commands:
      - *on
      - *off
      - <<: *colour
        send: >-
          33 05 15 01
          {floor(colour_red * brightness / 100 + 0.5)}
          {floor(colour_green * brightness / 100 + 0.5)}
          {floor(colour_blue * brightness / 100 + 0.5)}
          00*5 FF 7F 00*5 xor

tests:
  - device: {name: ihoment_H6127_A1B2}
    expect:
      - {percent: 50, sends: '33047F0000000000000000000000000000000048'}
      - {command: "on", sends: '3301010000000000000000000000000000000033'}
      - {command: "off", sends: '3301000000000000000000000000000000000032'}
      - {command: colour, arguments: {colour: "#102030"}, sends: '3305021020300000000000000000000000000034'}
      - {command: colour, arguments: {colour: orange, brightness: 20}, sends: '3305023321000000000000000000000000000026'}
  - device: {name: Govee_H613B_A1B2}
    expect:
      - {percent: 50, sends: '3304320000000000000000000000000000000005'}
      - {command: colour, arguments: {colour: "#102030"}, sends: '33050D102030000000000000000000000000003B'}
  - device: {name: Govee_H6102_A1B2}
    expect:
      - {percent: 50, sends: '3304320000000000000000000000000000000005'}
      - {command: colour, arguments: {colour: "#8b00ff"}, sends: 330515018B00FF0000000000FF7F0000000000D6}
