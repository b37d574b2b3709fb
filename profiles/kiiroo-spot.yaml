id: kiiroo-spot
name: Kiiroo Spot
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-spot, at 8ecb259)
models: Kiiroo Spot

match: {name: SPOT W1, endpoint: control}
endpoints:
  control: {service: "1400", characteristic: "1401"}

outputs:
  - {name: vibrate, class: body, steps: 100, send: "00 FF 00 00 00 {vibrate}"}
stop: 00 FF 00 00 00 00

tests:
  - {device: {name: SPOT W1}, expect: {percent: 50, sends: 00 FF 00 00 00 32}}
