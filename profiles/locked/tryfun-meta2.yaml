id: tryfun-meta2
name: TryFun Meta 2
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol tryfun-meta2, at 8ecb259)

match:
  - name: TF-META2
endpoints:
  control: {service: ffac, characteristic: ffb7}
