id: svakom-pulse
name: SVAKOM Pulse
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-pulse, at 8ecb259)

match:
  - name: [SWK-SX013A, Pulse Galaxie, SX033APP, QH-SX045A-B, SWK-SX067-B, QH-HX029A-B]
  - {name: [Pulse Union, SX033A, BX288A], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
