id: lovehoney-desire
name: Lovehoney Desire
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol lovehoney-desire, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/lovehoney)
notes: Where two motors have the same level, the source sends one frame for both. This profile does so only for zero.

match: {name: [PROSTATE VIBE, KNICKER VIBE, LOVE EGG]}
endpoints:
  control: {service: ff00, characteristic: ff01, response: true}
stop: &all_off F3 00 00

variants:
  - models: [Lovehoney Desire Knicker Vibrator, Lovehoney Desire Love Egg]
    name: [KNICKER VIBE, LOVE EGG]
    outputs: {name: vibrate, class: body, steps: 127, send: "F3 00 {vibrate}"}
  - models: Lovehoney Desire Prostate Vibrator
    name: PROSTATE VIBE
    outputs:
      - {name: vibrate, class: body, steps: 127, send: ["F3 01 {vibrate}", "F3 02 {vibrate2}"], off: *all_off}
      - {name: vibrate2, class: body, steps: 127, shares: vibrate}

tests:
  - {device: {name: LOVE EGG}, expect: {percent: 50.4, sends: F3 00 40}}
  - device: {name: PROSTATE VIBE}
    expect:
      - {percent: 50.4, sends: [F3 01 40, F3 02 00]}
      - {percent: 10.3, secondary: 50.4, sends: [F3 01 0D, F3 02 40]}
