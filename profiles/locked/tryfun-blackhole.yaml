id: tryfun-blackhole
name: TryFun Black Hole Plus
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol tryfun-blackhole, at 8ecb259)

match:
  - name: TF-BHPLUS
  - {name: TF-ROCK, endpoint: control}
endpoints:
  control: {service: ffac, characteristic: ffb7}
