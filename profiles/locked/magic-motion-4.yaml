id: magic-motion-4
name: Magic Motion (fourth protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol magic-motion-4, at 8ecb259)

match:
  - name: [Magic Sundi, Magic Lotos]
  - {name: [funone, Kegel Coach, nyx, umi, funkegel, bobi2], endpoint: control}
endpoints:
  control: {service: 78667579-7b48-43db-b8c5-7928a6b0a335, characteristic: 78667579-a914-49a4-8333-aa3c0cd8fedc}
