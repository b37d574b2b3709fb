id: svakom-sam
name: SVAKOM Sam Neo
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-sam, at 8ecb259)
notes: Its control service is also a firmware-update service, so a raw write needs that unlock too.

match:
  - {name: Sam Neo, endpoint: control}
endpoints:
  control:
    - {service: ae00, characteristic: ae01}
    - {service: ae00, characteristic: ae10}
