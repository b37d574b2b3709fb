id: htk-bm
name: HTK BM001
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol htk_bm, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/htk)
notes: Each side is only on or off, so it runs only under a cap of 100%.
models: HTK Breast Massager BM001

match: {name: HTK-BLE-BM001}
endpoints:
  control: {service: "1802", characteristic: 2a06}

outputs:
  - {name: left, class: body, steps: 1, send: "{[0x0F, 0x0C, 0x0D, 0x0B][left + 2 * right]}", note: Only on or off.}
  - {name: right, class: body, steps: 1, shares: left, note: Only on or off.}
stop: 0F

tests:
  - device: {name: HTK-BLE-BM001}
    expect:
      - {percent: 100, sends: 0C}
      - {output: right, percent: 100, sends: 0D}
      - {percent: 100, secondary: 100, sends: 0B}
