id: lioness
name: Lioness
models: [Lioness, Lioness 2]
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol lioness, at 8ecb259)
notes: It may need pairing first, with the passkey 006496.

match: {name: [Lioness, Lioness2], endpoint: control}
endpoints:
  control: &control {service: d973f2ed-b19e-11e2-9e96-0800200c9a66, characteristic: d973f2f4-b19e-11e2-9e96-0800200c9a66}
  answered: {<<: *control, response: true}
  replies: {service: d973f2e5-b19e-11e2-9e96-0800200c9a66, characteristic: d973f2e6-b19e-11e2-9e96-0800200c9a66}

startup:
  - {subscribe: replies}
  - {hex: 01 AA AA BB CC 10, to: answered}
outputs: {name: vibrate, class: body, steps: 100, send: "02 AA BB CC CC {vibrate}"}
stop: 02 AA BB CC CC 00

tests:
  - device: {name: Lioness}
    startup: 01 AA AA BB CC 10
    expect: {percent: 50, sends: 02 AA BB CC CC 32}
