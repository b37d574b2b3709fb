id: lovense
name: Lovense
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol lovense, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/lovense)
notes:
  - The model is told by the device's answer to DeviceType; or else by its service, whose first bytes spell the model's
    letters; or else by its name. One that none of these tells is driven as one vibration motor.
  - Rotation has only a command that swaps its direction, and nothing says which way it turns.
  - The Solace Pro's position output is not driven. Both Solace models always use their full stroke.
  - The source has no frame for a heater. On a model that has one, a stop may not turn it off.
left_out:
  - models: Lovense models CB and ZA
    why: Only their services are on public record, and not their outputs.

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
    - {service: 46300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 46300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 50300011-0023-4bd4-bbd5-a6920e4c5653, characteristic: 50300012-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4a300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4a300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45440002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45420001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45420002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 54300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 54300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45490001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45490002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4e300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4e300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45410002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 51300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 51300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45460001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45460002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 454c0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 454c0002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 55300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 55300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 53440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 53440002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 48300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 48300002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 46530001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 46530002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 42410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 42410002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 43410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 43410002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4f430001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4f430002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 455a0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 455a0002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 57440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 57440002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 414e0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 414e0002-0023-4bd4-bbd5-a6920e4c5653}
  replies:
    - {service: fff0, characteristic: fff1}
    - {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e, characteristic: 6e400003-b5a3-f393-e0a9-e50e24dcca9e}
    - {service: 50300001-0024-4bd4-bbd5-a6920e4c5653, characteristic: 50300003-0024-4bd4-bbd5-a6920e4c5653}
    - {service: 57300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 57300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 5a300001-0024-4bd4-bbd5-a6920e4c5653, characteristic: 5a300003-0024-4bd4-bbd5-a6920e4c5653}
    - {service: 50300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 50300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 53300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 53300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 5a300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 5a300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4f300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4f300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 42300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 42300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 43300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 43300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4c300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4c300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4c410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4c410003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 56300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 56300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 58300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 58300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 52300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 52300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 46300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 46300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 50300011-0023-4bd4-bbd5-a6920e4c5653, characteristic: 50300013-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4a300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4a300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45440003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45420001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45420003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 54300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 54300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45490001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45490003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4e300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4e300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45410003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 51300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 51300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 45460001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 45460003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 454c0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 454c0003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 55300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 55300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 53440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 53440003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 48300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 48300003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 46530001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 46530003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 42410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 42410003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 43410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 43410003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 4f430001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 4f430003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 455a0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 455a0003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 57440001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 57440003-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 414e0001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 414e0003-0023-4bd4-bbd5-a6920e4c5653}
  # Nothing is sent here. Listing them keeps these models locked when their name is hidden. Their characteristics are
  # taken to follow the rest.
  models_left_out:
    - {service: 43420001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 43420002-0023-4bd4-bbd5-a6920e4c5653}
    - {service: 5a410001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 5a410002-0023-4bd4-bbd5-a6920e4c5653}

# The answer is the model's letters, its firmware version and its address, such as C:11:0082059AD3BD;
product:
  text: true
  optional: true
  query:
    - {subscribe: replies}
    - {text: DeviceType;}
    - {expect: {ends: 3B, pattern: '^\w+:\d+:', within: 500ms, tries: 3}}

readings:
  - name: lovense_battery
    from: replies
    query: {text: Battery;}
    fields: {name: battery, text: '^s?(\d+);$', unit: "%", max: 100}

variants:
  - models: [Lovense Edge, Lovense Dolce, Lovense Gemini, Lovense Hyphy, Lovense Osci 3]
    product: ["P:*", "J:*", "N:*", "EB:*", "OC:*"]
    service: [
      50300001-0024-4bd4-bbd5-a6920e4c5653, 50300001-0023-4bd4-bbd5-a6920e4c5653,
      50300011-0023-4bd4-bbd5-a6920e4c5653, 4a300001-0023-4bd4-bbd5-a6920e4c5653,
      45420001-0023-4bd4-bbd5-a6920e4c5653, 4e300001-0023-4bd4-bbd5-a6920e4c5653,
      4f430001-0023-4bd4-bbd5-a6920e4c5653,
    ]
    name: [LVS-Edge*, LVS-Dolce*, LVS-Gemini*, LVS-Hyphy*, "LVS-[PJN][0-9]*", "LVS-EB[0-9]*", "LVS-OC[0-9]*"]
    outputs:
      - &first {name: vibrate, class: body, steps: 20, send: {text: "Vibrate1:{vibrate};"}}
      - {name: vibrate2, class: body, steps: 20, send: {text: "Vibrate2:{vibrate2};"}}
    stop: &both_off [{text: "Vibrate1:0;"}, {text: "Vibrate2:0;"}]
  - models: [Lovense Gravity, Lovense Spinel]
    product: ["EA:*", "WD:*"]
    service: [45410001-0023-4bd4-bbd5-a6920e4c5653, 57440001-0023-4bd4-bbd5-a6920e4c5653]
    name: [LVS-Gravity*, LVS-Spinel*, "LVS-EA[0-9]*", "LVS-WD[0-9]*"]
    outputs:
      - *first
      - {name: oscillate, class: body, steps: 20, send: {text: "Vibrate2:{oscillate};"}}
    stop: *both_off
  - models: [Lovense Nora, Lovense Ridge]
    product: ["A:*", "C:*", "EL:*"]
    service: [43300001-0023-4bd4-bbd5-a6920e4c5653, 454c0001-0023-4bd4-bbd5-a6920e4c5653]
    name: [LVS-Nora*, LVS-Ridge*, "LVS-[AC][0-9]*", "LVS-EL[0-9]*"]
    outputs:
      - &vibrate {name: vibrate, class: body, steps: 20, send: {text: "Vibrate:{vibrate};"}}
      - {name: rotate, class: body, steps: 20, send: {text: "Rotate:{rotate};"}}
    commands:
      name: swap_direction
      description: Make rotate turn the other way, at the level that it has.
      class: body
      momentary: true
      lasts: 1s
      send: {text: RotateChange;}
    stop: [{text: "Vibrate:0;"}, {text: "Rotate:0;"}]
  - models: Lovense Max
    product: "B:*"
    service: [42300001-0023-4bd4-bbd5-a6920e4c5653]
    name: [LVS-Max*, "LVS-B[0-9]*"]
    outputs:
      - *vibrate
      - {name: air, class: body, steps: 3, send: {text: "Air:Level:{air};"}}
    stop: [{text: "Vibrate:0;"}, {text: "Air:Level:0;"}]
  - models: [Lovense Sex Machine, Lovense Mini Sex Machine]
    product: ["F:*", "FS:*"]
    service: [46300001-0023-4bd4-bbd5-a6920e4c5653, 46530001-0023-4bd4-bbd5-a6920e4c5653]
    name: ["LVS-F[0-9]*", "LVS-FS[0-9]*"]
    outputs: {name: oscillate, class: body, steps: 20, send: {text: "Vibrate:{oscillate};"}}
    stop: {text: "Vibrate:0;"}
  - models: Lovense Flexer with firmware before version 3
    product: ["EI:[0-2]:*", "EI:0[0-2]:*"]
    outputs: *vibrate
    stop: {text: "Vibrate:0;"}
  - models: Lovense Flexer
    product: "EI:*"
    service: [45490001-0023-4bd4-bbd5-a6920e4c5653]
    name: [LVS-Flexer*, "LVS-EI[0-9]*"]
    outputs:
      - {name: vibrate, class: body, steps: 20, send: {text: "Mply:{vibrate}:{vibrate2}:{rotate};"}}
      - &second {name: vibrate2, class: body, steps: 20, shares: vibrate}
      - {name: rotate, class: body, steps: 20, shares: vibrate, note: The finger motion.}
    # The second frame is for a unit that did not answer, and so may have the older firmware.
    stop: [{text: "Mply:0:0:0;"}, {text: "Vibrate:0;"}]
  - models: Lovense Lapis
    product: "U:*"
    service: [55300001-0023-4bd4-bbd5-a6920e4c5653]
    name: [LVS-Lapis*, "LVS-U[0-9]*"]
    outputs:
      - {name: vibrate, class: body, steps: 20, send: {text: "Mply:{vibrate}:{vibrate2}:{vibrate3};"}}
      - *second
      - {name: vibrate3, class: body, steps: 20, shares: vibrate}
    stop: {text: "Mply:0:0:0;"}
  - models: Lovense Solace Pro
    product: "BA:*"
    service: [42410001-0023-4bd4-bbd5-a6920e4c5653]
    name: "LVS-BA[0-9]*"
    outputs: &stroke
      name: oscillate
      class: body
      steps: 20
      send: {text: "Mply:{oscillate}:20;"}
      note: The level, and so the cap, sets only the speed. The stroke always has its full length.
    stop: {text: "Mply:0:20;"}
  - models: Lovense Solace
    product: "H:*"
    service: [48300001-0023-4bd4-bbd5-a6920e4c5653]
    name: [LVS-Solace*, "LVS-H[0-9]*"]
    outputs: {<<: *stroke, "off": {text: "Mply:0:0;"}}
    stop: {text: "Mply:0:0;"}
  - models: [
      Lovense Lush, Lovense Lush Anal, Lovense Hush, Lovense Domi, Lovense Ambi, Lovense Osci, Lovense Mission,
      Lovense Mission 2, Lovense Ferri, Lovense Diamo, Lovense Gush, Lovense Gush 2, Lovense Calor, Lovense Tenera,
      Lovense Vulse, Loveai Dolp,
    ]
    product: [
      "L:*", "S:*", "Z:*", "W:*", "O:*", "V:*", "X:*", "R:*", "T:*", "Q:*",
      "AN:*", "CA:*", "ED:*", "EZ:*", "SD:*", "ToyS:*",
    ]
    name: [LVS-*, LOVE-*]
    outputs: *vibrate
    stop: {text: "Vibrate:0;"}

tests:
  - device: {name: LVS-Edge36, service_uuids: 50300001-0024-4bd4-bbd5-a6920e4c5653}
    expect: &two_motors {percent: 50, secondary: 100, sends: [{text: "Vibrate1:10;"}, {text: "Vibrate2:20;"}]}
  - {device: {name: LVS-Renamed, notifies: {after: {text: DeviceType;}, value: {text: "EA:11:0082059AD3BD;"}}}, expect: *two_motors}
  - device: {name: LVS-A011, service_uuids: 6e400001-b5a3-f393-e0a9-e50e24dcca9e}
    expect:
      - {percent: 20, secondary: 5, sends: [{text: "Vibrate:4;"}, {text: "Rotate:1;"}]}
      - {command: swap_direction, sends: {text: RotateChange;}}
  - device: {name: LVS-B011}
    expect: {output: air, percent: 70, sends: {text: "Air:Level:2;"}}
  - device: {name: LVS-Renamed, notifies: {after: {text: DeviceType;}, value: {text: "F:11:0082059AD3BD;"}}}
    expect: &one_motor {percent: 50, sends: {text: "Vibrate:10;"}}
  - device: {name: LVS-Renamed, notifies: {after: {text: DeviceType;}, value: {text: "EI:02:0082059AD3BD;"}}}
    expect: *one_motor
  - device: {name: LVS-Renamed, notifies: {after: {text: DeviceType;}, value: {text: "EI:03:0082059AD3BD;"}}}
    expect: {levels: {vibrate: 75, vibrate2: 50, rotate: 25}, sends: {text: "Mply:15:10:5;"}}
  - device: {name: LVS-Renamed, service_uuids: 55300001-0023-4bd4-bbd5-a6920e4c5653}
    expect: {output: vibrate3, percent: 10, sends: {text: "Mply:0:0:2;"}}
  - device: {name: LVS-Solace, notifies: {after: {text: DeviceType;}, value: {text: "BA:11:0082059AD3BD;"}}}
    expect: [{percent: 50, sends: {text: "Mply:10:20;"}}, {percent: 0, sends: {text: "Mply:0:20;"}}]
  - device: {name: LVS-Solace}
    expect: [{percent: 50, sends: {text: "Mply:10:20;"}}, {percent: 0, sends: {text: "Mply:0:0;"}}]
  - device: {name: LVS-Z36, service_uuids: 5a300001-0023-4bd4-bbd5-a6920e4c5653}
    expect:
      - {percent: 19, sends: {text: "Vibrate:3;"}}
      - {reading: lovense_battery, hex: 73 38 39 3B, shows: 89 %}
  - {device: {name: LVS-Edge36, notifies: {after: {text: DeviceType;}, value: {text: "Z:11:0082059AD3BD;"}}}, expect: *one_motor}
