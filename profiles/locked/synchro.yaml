id: synchro
name: Synchro
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol synchro, at 8ecb259)

match:
  - {name: [Shinkuro, synchro2, synchro EX], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
