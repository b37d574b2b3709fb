id: picobong
name: Picobong
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol picobong, at 8ecb259)

match:
  - name: [Picobong Male Toy, Picobong Egg, Picobong Ring, Picobong Butt Plug]
  - {name: [Blow hole, Diver, Life guard, Surfer, Egg driver, Surfer_plug], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
