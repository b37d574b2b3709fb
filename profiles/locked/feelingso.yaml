id: feelingso
name: FeelingSo Flair Feel
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol feelingso, at 8ecb259)

match:
  - {name: Flair Feel, endpoint: control}
  - endpoint: control
endpoints:
  control: {service: 42410001-0000-0101-0000-736278637a72, characteristic: 42410002-0000-0101-0000-736278637a72}
