id: vorze-piston
name: Vorze Piston
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol vorze-sa, at 8ecb259)
left_out:
  - models: Vorze Piston
    why: It takes a position, which no cap on a level can bound.

match:
  - name: VorzePiston
endpoints:
  control: {service: 40ee1111-63ec-4b7f-8ce7-712efd55b90e, characteristic: 40ee2222-63ec-4b7f-8ce7-712efd55b90e}
