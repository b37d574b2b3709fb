id: lelo-f1sv2
name: Lelo F1s V2 and later
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lelo-f1sv2, at 8ecb259)

match:
  - {name: [F1SV2A, F1SV2X, F1SV3, F2], endpoint: control}
endpoints:
  control:
    - {service: fff0, characteristic: fff1}
    - {service: fff0, characteristic: fff2}
    - {service: fff0, characteristic: 0a10}
