id: sexverse-v2
name: Sexverse (second protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v2, at 8ecb259)

match:
  - name: [LY272A01, NBQ-B619RX]
  - {name: [LB-W01, HH010], endpoint: control}
endpoints:
  control: {service: bae0, characteristic: bae1}
