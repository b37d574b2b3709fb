id: patoo
name: Patoo
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol patoo, at 8ecb259)
notes: Its service is the TI SensorTag's, so that alone does not lock it.
left_out:
  - models: [Patoo Carrot, Patoo Vibrator, Patoo Bean Sprout, Patoo Devil]
    why: It is driven through a characteristic that every TI SensorTag has, so driving it would lock those too.

match:
  - {name: [PTVEA*, PBT*, PCS*, PHT*], endpoint: control}
endpoints:
  control:
    - {service: f000aa64-0451-4000-b000-000000000000, characteristic: f000aa68-0451-4000-b000-000000000000}
    - {service: f000aa64-0451-4000-b000-000000000000, characteristic: f000aa65-0451-4000-b000-000000000000}
