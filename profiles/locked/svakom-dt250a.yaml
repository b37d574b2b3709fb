id: svakom-dt250a
name: Coleur Dor DT250A
lock_only: body
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-dt250a, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/22
  - https://github.com/buttplugio/buttplug/blob/ad674a9d/buttplug/src/server/device/protocol/svakom_dt250a.rs
left_out:
  - models: Coleur Dor DT250A
    why: >-
      Its motors, suction and heaters take four frames to stop. It is reported to lose both earlier and later frames
      unless they are up to 250 ms apart, so it could not be stopped at once.

match:
  - {name: DT250A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
