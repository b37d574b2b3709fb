id: xiuxiuda
name: Xiuxiuda
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol xiuxiuda, at 8ecb259)

match:
  - name: XXD-Lush*
endpoints:
  control: {service: 53300001-0023-4bd4-bbd5-a6920e4c5653, characteristic: 53300003-0023-4bd4-bbd5-a6920e4c5653}
