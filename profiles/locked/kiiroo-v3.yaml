id: kiiroo-v3
name: Kiiroo Keon WiFi
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v3, at 8ecb259)
left_out:
  - models: Kiiroo Keon WiFi
    why: It takes a position, which no cap on a level can bound.

match:
  - name: KEON WIFI
endpoints:
  control: {service: "1900", characteristic: "1800"}
