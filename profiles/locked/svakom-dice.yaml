id: svakom-dice
name: Zemalia Dice for Love
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-dice, at 8ecb259)

match:
  - {name: ZhiAi, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
