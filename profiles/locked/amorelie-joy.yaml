id: amorelie-joy
name: Amorelie Joy
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol amorelie-joy, at 8ecb259)

match:
  - {name: ["4D01", "4D02", "4D03", "4D04", "4D05", "4D06", "4D07", "4D08", "4D09"], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe3}
