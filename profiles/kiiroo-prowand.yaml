id: kiiroo-prowand
name: Kiiroo ProWand
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-prowand, at 8ecb259)
models: [Kiiroo ProWand, Luxus]

match: {name: [ProWand, Luxus], endpoint: control}
endpoints:
  control: {service: "1400", characteristic: "1401"}

outputs:
  - {name: vibrate, class: body, steps: 255, send: "00 00 64 {vibrate > 0 ? 0xFF : 0} {vibrate} {vibrate}"}
stop: 00 00 64 00 00 00

tests:
  - device: {name: ProWand}
    expect:
      - {percent: 50.2, sends: 00 00 64 FF 80 80}
      - {percent: 0, sends: 00 00 64 00 00 00}
