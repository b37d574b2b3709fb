id: svakom-tarax
name: ToyCod Tara X
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-tarax, at 8ecb259)
left_out:
  - models: ToyCod Tara X
    why: >-
      No frame is known to stop it. The source's frame for zero selects a running mode, and the source doubts its own
      code.

match:
  - {name: SX218A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
