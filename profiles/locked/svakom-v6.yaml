id: svakom-v6
name: SVAKOM (sixth protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-v6, at 8ecb259)

match:
  - name: [Vick Neo 2, Iker Neo, VA617A-3, VA617A-4]
  - {name: [CocoPro, Echo 2], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
