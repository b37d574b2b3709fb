id: kiiroo-v21
name: Kiiroo and OhMiBod (protocol 2.1)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v21, at 8ecb259)
notes: The Titan's position control is left out, since it is not a level that a cap can bound.

match:
  - name: [
      Titan1.1, Pearl2.1, OhMiBod 4.0, OhMiBod LUMEN, OhMiBod NEX2, OhMiBod NEX3, OhMiBod ESCA, OhMiBod Foxy,
      OhMiBod Chill Panty Vibe, OhMiBod Sphinx, Pulse Interactive, Fuse1.1,
    ]
  - {name: [Cliona, Pearl2+, Pearl 2+, Pearl3, Pearl 3], endpoint: control}
endpoints:
  control:
    - {service: "1900", characteristic: "1902"}
    - {service: a0d70001-4c16-4ba7-977a-d394920e13a3, characteristic: a0d70002-4c16-4ba7-977a-d394920e13a3}
  status: {service: "1900", characteristic: "1901"}
readings:
  - {name: kiiroo_status, from: status, fields: {name: battery, at: 5, unit: "%"}}
stop: 01 00

variants:
  - models: Hot Octopuss Pulse Solo Interactive
    name: Pulse Interactive
    outputs: &vibrate {name: vibrate, class: body, steps: 6, send: "01 {vibrate}"}
  - models: [
      Kiiroo Pearl 2.1, Kiiroo Pearl 2+, Kiiroo Pearl 3, Kiiroo Cliona, Kiiroo Titan 1.1, OhMiBod Esca 2, OhMiBod Lumen,
      OhMiBod NEX 2, OhMiBod NEX 3, OhMiBod Fuse 1.1, OhMiBod Foxy, OhMiBod Chill, OhMiBod Sphinx,
    ]
    outputs: {<<: *vibrate, steps: 100}

tests:
  - {device: {name: Pulse Interactive}, expect: {percent: 100, sends: 01 06}}
  - device: {name: Pearl2.1}
    expect:
      - {percent: 20, sends: 01 14}
      - {reading: kiiroo_status, hex: 00 00 00 00 00 55, shows: 85 %}
  - device: {name: OhMiBod 4.0, service_uuids: a0d70001-4c16-4ba7-977a-d394920e13a3}
    expect: {percent: 100, sends: 01 64}
