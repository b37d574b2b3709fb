id: thehandy-v3-position
name: The Handy (firmware 4)
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol thehandy-v3, at 8ecb259)
left_out:
  - models: [The Handy (firmware 4), The Handy 2 Standard, The Handy 2 Pro]
    why: It takes a position, which no cap on a level can bound.

match:
  - {name: [OHD_hw0_*, OHD_hw2_*, OHD_hw3_*, OHD_hw4_*], endpoint: control}
  - endpoint: control # a model that cannot be told may take a position
endpoints:
  control: {service: 77834d26-40f7-11ee-be56-0242ac120002, characteristic: 77835032-40f7-11ee-be56-0242ac120002}
