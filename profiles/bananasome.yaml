id: bananasome
name: Bananasome Rocket X7
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol bananasome, at 8ecb259)
notes: Other devices take firmware updates on its control service, so a raw write there needs the firmware unlock too.
models: Bananasome Rocket X7

match: {name: 火箭X7}
endpoints:
  control: {service: ae00, characteristic: ae01}

outputs:
  - {name: vibrate, class: body, steps: 255, send: "A0 03 {oscillate} {vibrate} {vibrate2}"}
  - {name: vibrate2, class: body, steps: 255, shares: vibrate}
  - {name: oscillate, class: body, steps: 255, shares: vibrate}
stop: A0 03 00 00 00

tests:
  - device: {name: 火箭X7}
    expect:
      - {percent: 50.2, sends: A0 03 00 80 00}
      - {levels: {vibrate: 20, vibrate2: 40, oscillate: 100}, sends: A0 03 FF 33 66}
