id: kiiroo-powershot
name: Kiiroo PowerShot
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-powershot, at 8ecb259)
models: Kiiroo PowerShot

match: {name: PowerShot, endpoint: control}
endpoints:
  control: {service: "1400", characteristic: "1801", response: true}

outputs:
  - {name: vibrate, class: body, steps: 100, send: "01 00 00 {vibrate} {vibrate2} 00"}
  - {name: vibrate2, class: body, steps: 100, shares: vibrate}
stop: 01 00 00 00 00 00

tests:
  - {device: {name: PowerShot}, expect: {percent: 50, secondary: 100, sends: 01 00 00 32 64 00}}
