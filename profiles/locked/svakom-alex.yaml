id: svakom-alex
name: SVAKOM Alex Neo
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-alex, at 8ecb259)

match:
  - name: [Alex NEO, S63E Alex NEO]
endpoints:
  control: {service: ffe0, characteristic: ffe1}
