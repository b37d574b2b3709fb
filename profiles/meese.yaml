id: meese
name: Meese
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol meese, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/meese)
notes:
  - The source's code and its protocol page take the values for speeds. The first report gives only their ranges.
  - The code calls the Tera's suction a second vibration. Whether zero releases it is not known.

match: {name: [Meese-V389, Meese-cd]}
endpoints:
  control: {service: ffe0, characteristic: ffe1, response: true}

variants:
  - models: Meese Modo
    name: Meese-cd
    outputs: &vibrate {name: vibrate, class: body, steps: 10, send: "01 80 01 {vibrate}"}
    stop: &vibrate_off 01 80 01 00
  - models: Meese Tera
    name: Meese-V389
    outputs: [*vibrate, {name: suck, class: body, steps: 3, send: "01 80 02 {suck}"}]
    stop: [*vibrate_off, 01 80 02 00]

tests:
  - {device: {name: Meese-cd}, expect: {percent: 50, sends: 01 80 01 05}}
  - {device: {name: Meese-V389}, expect: {percent: 10, secondary: 67, sends: [01 80 01 01, 01 80 02 02]}}
