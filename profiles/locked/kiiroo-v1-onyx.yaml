id: kiiroo-v1-onyx
name: Kiiroo Onyx (first protocol)
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v1, at 8ecb259)
left_out:
  - models: Kiiroo Onyx
    why: It takes a position, which no cap on a level can bound.

match:
  - {name: ONYX, endpoint: control}
endpoints:
  control:
    - {service: 49535343-fe7d-4ae5-8fa9-9fafd205e455, characteristic: 49535343-aca3-481c-91ec-d85e28a60318}
    - {service: 49535343-fe7d-4ae5-8fa9-9fafd205e455, characteristic: 49535343-8841-43f4-a8d4-ecbe34729bb3}
