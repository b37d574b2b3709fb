id: deepsire
name: DeepSire
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol deepsire, at 8ecb259)

match:
  - {name: IMP 3, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
