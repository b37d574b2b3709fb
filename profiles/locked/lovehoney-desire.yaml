id: lovehoney-desire
name: Lovehoney
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lovehoney-desire, at 8ecb259)

match:
  - name: [PROSTATE VIBE, KNICKER VIBE, LOVE EGG]
endpoints:
  control: {service: ff00, characteristic: ff01}
