id: vibcrafter
name: VibCrafter
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol vibcrafter, at 8ecb259)

match:
  - {name: [be gentle, Janna, Hayden, Nidalee], endpoint: control}
  - endpoint: control
endpoints:
  control: {service: 53300051-0060-4bd4-bbe5-a6920e4c5663, characteristic: 53300052-0060-4bd4-bbe5-a6920e4c5663}
