id: svakom-v5
name: SVAKOM (fifth protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-v5, at 8ecb259)

match:
  - name: [Mora Neo, Trysta Neo, Mini Emma Neo]
  - {name: Chika, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
