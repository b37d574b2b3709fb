id: tryfun
name: TryFun Yuan Series
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol tryfun, at 8ecb259)
notes: Some models heat.

match:
  - name: [TRYFUN-ONE, TF-SPRAY]
endpoints:
  control:
    - {service: ff10, characteristic: fff1}
    - {service: ffac, characteristic: ffb5}
