id: sexverse-v1
name: Sexverse (first protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v1, at 8ecb259)

match:
  - name: [LY165A01, LY213A01, LY199B01, LY234A01, LY271A01, LY270A01]
  - {name: [Rex, Cali, Olis], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
