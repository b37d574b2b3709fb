id: vibratissimo
name: Vibratissimo
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol vibratissimo, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/vibratissimo)
notes:
  - Its service is Nordic's LED Button example, so only the name locks it.
  - A model that is not named here is driven as one vibration motor.

match: {name: Vibratissimo}
endpoints:
  control: {service: 00001523-1212-efde-1523-785feabcd123, characteristic: 00001526-1212-efde-1523-785feabcd123}
  setting: {service: 00001523-1212-efde-1523-785feabcd123, characteristic: 00001524-1212-efde-1523-785feabcd123}
  model: {service: 180a, characteristic: 2a24}
product: {from: model, text: true, optional: true}

# The device follows the levels only in setting 03, so that goes before each of them. A stop sends zero before it too,
# so that the very first frame ends a run, and changing the setting cannot resume an old level.
variants:
  - models: [Vibratissimo Licker, Vibratissimo SecretKiss, Vibratissimo Womenizer]
    product: [Licker, SecretKiss, Womenizer]
    outputs:
      - name: vibrate
        class: body
        steps: 255
        send: [&direct {hex: 03 FF, to: setting}, "{vibrate} {vibrate2}"]
        "off": &two_off [00 00, *direct, 00 00]
      - &second {name: vibrate2, class: body, steps: 255, shares: vibrate}
    stop: *two_off
  - models: Vibratissimo Rabbit
    product: Rabbit
    outputs:
      - name: vibrate
        class: body
        steps: 255
        send: [*direct, "{vibrate} {vibrate2} {vibrate3}"]
        "off": &three_off [00 00 00, *direct, 00 00 00]
      - *second
      - {name: vibrate3, class: hazard, steps: 2, shares: vibrate, note: Its two values may be patterns and not speeds.}
    stop: *three_off
  - models: Other Vibratissimo models
    outputs: {name: vibrate, class: body, steps: 255, send: [*direct, "{vibrate} 00"], "off": *two_off}
    stop: *two_off

tests:
  - device: {name: Vibratissimo, values: {model: 4C 69 63 6B 65 72}}
    expect: {percent: 100, secondary: 20, sends: [*direct, FF 33]}
  - device: {name: Vibratissimo, values: {model: 52 61 62 62 69 74}}
    expect: {levels: {vibrate: 20, vibrate3: 50}, sends: [*direct, 33 00 01]}
  - device: {name: Vibratissimo, lacks: model}
    expect:
      - {percent: 20, sends: [*direct, 33 00]}
      - {percent: 0, sends: [00 00, *direct, 00 00]}
