id: thehandy-v3
name: Oh! by The Handy
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol thehandy-v3, at 8ecb259)
left_out:
  - models: Oh! by The Handy
    why: It takes Protocol Buffers messages, on the same characteristic as the models that take a position.

match:
  - {name: OHD_hw1_*, endpoint: control}
endpoints:
  control: {service: 77834d26-40f7-11ee-be56-0242ac120002, characteristic: 77835032-40f7-11ee-be56-0242ac120002}
