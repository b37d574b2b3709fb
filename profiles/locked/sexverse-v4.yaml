id: sexverse-v4
name: Sexverse (fourth protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v4, at 8ecb259)

match:
  - name: [CFG1 vibrator, HJ2024N01]
  - {name: [BC1847, BC1816], endpoint: control}
endpoints:
  control:
    - {service: bca2, characteristic: bc21}
    - {service: cfa2, characteristic: cf21}
    - {service: dba2, characteristic: db21}
