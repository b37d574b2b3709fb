id: nexus-revo
name: Nexus Revo Stealth
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol nexus-revo, at 8ecb259)

match:
  - {name: XW-LW3, endpoint: control}
endpoints:
  control: {service: c570, characteristic: c571}
