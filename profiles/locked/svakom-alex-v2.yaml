id: svakom-alex-v2
name: SVAKOM Alex Neo 2
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-alex-v2, at 8ecb259)

match:
  - name: [Alex NEO 2, S63E Alex NEO 2]
endpoints:
  control: {service: ffe0, characteristic: ffe1}
