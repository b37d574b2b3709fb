id: thehandy
name: The Handy
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol thehandy, at 8ecb259)
left_out:
  - models: The Handy
    why: It takes a position, which no cap on a level can bound.

match:
  - name: The Handy
  - endpoint: control
endpoints:
  control: {service: 1775244d-6b43-439b-877c-060f2d9bed07, characteristic: 1775ff55-6b43-439b-877c-060f2d9bed07}
