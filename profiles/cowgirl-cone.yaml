id: cowgirl-cone
name: The Cowgirl Cone
models: The Cowgirl Cone
confidence: low
sources: https://github.com/buttplugio/buttplug (protocol cowgirl-cone, at 8ecb259)
notes:
  - The source's range ends at 128, and its own test sends 50 for half speed. The smaller range, 100, is used here.
  - Only the source's code calls the values speeds, so the output is a hazard.
  - The source does not say what the start-up frame does.

match: {name: CG-CONE, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

startup: [AA 56 00 00, {wait: 3s}]
outputs: {name: vibrate, class: hazard, steps: 100, send: "F1 01 {vibrate} 00", note: Its values may not be speeds.}
stop: F1 01 00 00

tests:
  - device: {name: CG-CONE}
    startup: AA 56 00 00
    expect: [{percent: 50, sends: F1 01 32 00}, {percent: 100, sends: F1 01 64 00}]
