id: serveu
name: ServeU
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol serveu, at 8ecb259)
left_out:
  - models: ServeU
    why: It takes a position, which no cap on a level can bound.

match:
  - {name: ServeU, endpoint: control}
  - endpoint: control
endpoints:
  control: {service: 31bb1111-33e3-4f3c-a7fb-104288e7cb77, characteristic: 31bb2222-33e3-4f3c-a7fb-104288e7cb77}
