id: lovense
name: Lovense
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol lovense, at 8ecb259)
notes:
  - The source asks the device for its model. This profile goes by the name, and drives a model that it does not know, or that was renamed, as one vibration motor.
  - The machines, Solace, Gravity, Spinel, Ridge, Flexer and Lapis are left out. They are told by their service, whose first bytes spell the model's letters.

match: {name: [LVS-*, LOVE-*]}
endpoints:
  control:
    - {service: fff0, characteristic: fff2}
    - {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e, characteristic: 6e400002-b5a3-f393-e0a9-e50e24dcca9e}
    - {service: 50300001-0024-4bd4-bbd5-a6920e4c5653, characteristic: 50300002-0024-4bd4-bbd5-a6920e4c5653}
    - {service: 57300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 57300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 5a300001-0024-4bd4-bbd5-a6920e4c5653, characteristic: 5a300002-0024-4bd4-bbd5-a6920e4c5653}
    - {service: 50300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 50300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 53300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 53300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 5a300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 5a300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4f300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4f300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 42300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 42300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 43300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 43300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4c300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4c300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4c410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4c410002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 56300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 56300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 58300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 58300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 52300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 52300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 50300011-0023-4bd4-bbd5-a6920e4c5653, characteristic: 50300012-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4a300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4a300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45440002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45420001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45420002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 54300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 54300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4e300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4e300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 51300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 51300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45460001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45460002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 53440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 53440002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 43410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 43410002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4f430001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4f430002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 455a0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 455a0002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 414e0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 414e0002-0023-4bd4-bbd5-a6920e4c5653}
  # Nothing is sent here. Listing them keeps these models locked when their name is hidden.
  models_left_out:
    - {service: 46300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 46300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45490001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45490002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45410002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 454c0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 454c0002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 55300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 55300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 48300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 48300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 46530001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 46530002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 42410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 42410002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 57440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 57440002-0023-4bd4-bbd5-a6920e4c5653}

variants:
  - models: Edge, Dolce, Gemini, Hyphy
    name: [LVS-Edge*, LVS-Dolce*, LVS-Gemini*, LVS-Hyphy*, "LVS-[PJN][0-9]*", "LVS-EB[0-9]*"]
    outputs:
      - {name: vibrate, class: body, steps: 20, send: {text: "Vibrate1:{vibrate};"}}
      - {name: vibrate2, class: body, steps: 20, send: {text: "Vibrate2:{vibrate2};"}}
    stop: [{text: "Vibrate1:0;"}, {text: "Vibrate2:0;"}]
  - models: Nora
    name: [LVS-Nora*, "LVS-[AC][0-9]*"]
    outputs:
      - &vibrate {name: vibrate, class: body, steps: 20, send: {text: "Vibrate:{vibrate};"}}
      - {name: rotate, class: body, steps: 20, send: {text: "Rotate:{rotate};"}}
    stop: [{text: "Vibrate:0;"}, {text: "Rotate:0;"}]
  - models: Max
    name: [LVS-Max*, "LVS-B[0-9]*"]
    outputs:
      - *vibrate
      - {name: air, class: body, steps: 3, send: {text: "Air:Level:{air};"}}
    stop: [{text: "Vibrate:0;"}, {text: "Air:Level:0;"}]
  - models: Lush, Hush, Domi, Ambi and others
    outputs: *vibrate
    stop: {text: "Vibrate:0;"}

tests:
  - device: {name: LVS-Edge36, service_uuids: 50300001-0024-4bd4-bbd5-a6920e4c5653}
    expect: {percent: 50, secondary: 100, sends: [{text: "Vibrate1:10;"}, {text: "Vibrate2:20;"}]}
  - device: {name: LVS-A011, service_uuids: 6e400001-b5a3-f393-e0a9-e50e24dcca9e}
    expect: {percent: 20, secondary: 5, sends: [{text: "Vibrate:4;"}, {text: "Rotate:1;"}]}
  - device: {name: LVS-B011}
    expect: {output: air, percent: 70, sends: {text: "Air:Level:2;"}}
  - device: {name: LVS-Z36, service_uuids: 5a300001-0023-4bd4-bbd5-a6920e4c5653}
    expect: {percent: 19, sends: {text: "Vibrate:3;"}}
