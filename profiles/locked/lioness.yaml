id: lioness
name: Lioness
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lioness, at 8ecb259)

match:
  - {name: [Lioness, Lioness2], endpoint: control}
  - endpoint: control
endpoints:
  control: {service: d973f2ed-b19e-11e2-9e96-0800200c9a66, characteristic: d973f2f4-b19e-11e2-9e96-0800200c9a66}
