id: fox
name: Fox
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol fox, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/fox)
notes:
  - Values 1 to 3 are speeds. Those from 4 to 10 are patterns, and are never sent.
  - Other devices take firmware updates on its control service, so a raw write there needs the firmware unlock too.
models: [Fox, Fox M70 Pro, Fox M70-2]

match:
  - name: [FOX M70 Pro, FoxM70Pro, FOX M70-2]
  - {name: FOX, endpoint: control}
endpoints:
  control: {service: ae00, characteristic: ae01}

outputs:
  - {name: vibrate, class: body, steps: 3, send: "03 01 01 FE {vibrate}"}
stop: 03 01 01 FE 00

tests:
  - device: {name: FOX}
    expect:
      - {percent: 67, sends: 03 01 01 FE 02}
      - {percent: 100, sends: 03 01 01 FE 03}
