id: vibratissimo
name: Vibratissimo
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol vibratissimo, at 8ecb259)
notes: Its service is Nordic's LED Button example, so only the name locks it.

match:
  - name: Vibratissimo
endpoints:
  control:
    - {service: 00001523-1212-efde-1523-785feabcd123, characteristic: 00001524-1212-efde-1523-785feabcd123}
    - {service: 00001523-1212-efde-1523-785feabcd123, characteristic: 00001526-1212-efde-1523-785feabcd123}
