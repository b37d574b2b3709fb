id: kiiroo-v2
name: Kiiroo Launch and Onyx 2
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v2, at 8ecb259)
left_out:
  - models: [Fleshlight Launch, Kiiroo Onyx 2]
    why: It takes a position, which no cap on a level can bound.

match:
  - {name: [Launch, Onyx2], endpoint: control}
  - endpoint: control
endpoints:
  control:
    - {service: 88f80580-0000-01e6-aace-0002a5d5c51b, characteristic: 88f80581-0000-01e6-aace-0002a5d5c51b}
    - {service: f60402a6-0293-4bdb-9f20-6758133f7090, characteristic: 02962ac9-e86f-4094-989d-231d69995fc2}
