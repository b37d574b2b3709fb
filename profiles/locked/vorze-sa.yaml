id: vorze-sa
name: Vorze
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol vorze-sa, at 8ecb259)

match:
  - {name: [Bach smart, CycSA, UFOSA, UFO-TW, ROCKET, OMORFI, OMOR], endpoint: control}
  - endpoint: control
endpoints:
  control: {service: 40ee1111-63ec-4b7f-8ce7-712efd55b90e, characteristic: 40ee2222-63ec-4b7f-8ce7-712efd55b90e}
