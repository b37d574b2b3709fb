id: activejoy
name: IntoYou ActiveJoy
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol activejoy, at 8ecb259)
notes: Its mode 5 is reported to be electrical.

match:
  - name: SS-TD-YDTD-001
endpoints:
  control: {service: f0b0, characteristic: f0b1}
