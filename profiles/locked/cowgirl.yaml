id: cowgirl
name: The Cowgirl
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol cowgirl, at 8ecb259)

match:
  - name: [THE COWGIRL, THE UNICORN]
endpoints:
  control: {service: fe00, characteristic: fe01}
