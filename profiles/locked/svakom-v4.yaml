id: svakom-v4
name: SVAKOM (fourth protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-v4, at 8ecb259)

match:
  - {name: [B2CM6, ERICA, Cici+ 2, VV468A], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
