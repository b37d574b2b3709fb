id: kiiroo-v2-vibrator
name: Kiiroo (second protocol, vibration)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v2-vibrator, at 8ecb259)

match:
  - name: Virtual Blowbot
  - {name: [Pearl2, Fuse, Titan, Virtual Rabbit], endpoint: control}
endpoints:
  control: {service: 88f82580-0000-01e6-aace-0002a5d5c51b, characteristic: 88f82581-0000-01e6-aace-0002a5d5c51b}
stop: 00 00 00

variants:
  - models: Kiiroo Pearl 2
    name: Pearl2
    outputs: &vibrate {name: vibrate, class: body, steps: 100, send: "{vibrate} 00 00"}
  - models: [OhMiBod Fuse, PornHub Virtual Rabbit]
    name: [Fuse, Virtual Rabbit]
    outputs:
      - {<<: *vibrate, send: "{vibrate} {vibrate2} 00"}
      - &vibrate2 {name: vibrate2, class: body, steps: 100, shares: vibrate}
  - models: [Kiiroo Titan, PornHub Virtual Blowbot]
    name: [Titan, Virtual Blowbot]
    outputs:
      - {<<: *vibrate, send: "{vibrate} {vibrate2} {vibrate3}"}
      - *vibrate2
      - {<<: *vibrate2, name: vibrate3}

tests:
  - {device: {name: Pearl2}, expect: {percent: 20, sends: 14 00 00}}
  - {device: {name: Fuse}, expect: {percent: 20, secondary: 50, sends: 14 32 00}}
  - {device: {name: Titan}, expect: {levels: {vibrate: 20, vibrate2: 50, vibrate3: 100}, sends: 14 32 64}}
