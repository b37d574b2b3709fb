id: foreo-bear
name: Foreo BEAR
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol foreo, at 8ecb259)
notes: These models may have an electrical output.

match:
  - {name: [BEAR, BEAR_MINI, BEAR MINI, BEAR2, BEAR 2, BEAR2go, BEAR2body, BEAR2eyes], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
