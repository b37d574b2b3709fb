id: cowgirl-cone
name: The Cowgirl Cone
models: The Cowgirl Cone
confidence: low
sources: https://github.com/buttplugio/buttplug (protocol cowgirl-cone, at 8ecb259)
notes: The source's range and its own test disagree, and nothing shows that a higher value is a higher speed. The output is
  therefore a hazard.

match: {name: CG-CONE, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

startup: [AA 56 00 00, {wait: 3s}]
outputs: {name: vibrate, class: hazard, steps: 128, send: "F1 01 {vibrate} 00", note: Its values may not be speeds.}
stop: F1 01 00 00

tests:
  - device: {name: CG-CONE}
    startup: AA 56 00 00
    expect: {percent: 50, sends: F1 01 40 00}
