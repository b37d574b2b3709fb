id: svakom-sam2
name: SVAKOM Sam Neo 2
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-sam2, at 8ecb259)

match:
  - name: [Sam Neo 2, Sam Neo 2 Pro]
endpoints:
  control: {service: ffe0, characteristic: ffe1}
