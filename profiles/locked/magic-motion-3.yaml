id: magic-motion-3
name: LoveLife Krush
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol magic-motion-3, at 8ecb259)

match:
  - {name: Krush, endpoint: control}
endpoints:
  control: {service: 78667579-7b48-43db-b8c5-7928a6b0a335, characteristic: 78667579-a914-49a4-8333-aa3c0cd8fedc}
